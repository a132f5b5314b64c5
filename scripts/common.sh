# shellcheck shell=bash
# What the scripts share: the system packages and the Python environment. Sourcing this file moves
# to the top of the checkout.

set -euo pipefail
cd "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/.."

cache=${XDG_CACHE_HOME:-$HOME/.cache}/taper
venv=$cache/venv

# Debian 12's packages, by what they are needed for.
declare -A package_groups=(
  [build]="g++ cmake ninja-build libhwy-dev zlib1g-dev rapidjson-dev libcli11-dev
           libkissfft-dev libfmt-dev libstb-dev"
  [python]="python3 python3-venv ca-certificates"
  [test]="libgtest-dev libgmock-dev libboost-context-dev python3-dev espeak-ng"
  [lint]="clang-19 libclang-rt-19-dev clang-format-19 clang-tidy-22 shellcheck"
  [matrix]="clang-19 pkgconf"
  [fresh]="debootstrap"
  [blas]="libopenblas0 libopenblas0-openmp libopenblas64-0 libblis4 libflame1 libblas3 liblapack3
          libopenblas-dev liblapack-dev libgfortran-12-dev"
  [vulkan]="libvulkan-dev libvulkan-volk-dev glslc mesa-vulkan-drivers vulkan-validationlayers"
  [hip]="hipcc libamdhip64-dev rocm-device-libs"
  [java]="default-jdk-headless"
  [arm64]="g++-aarch64-linux-gnu qemu-user"
  [sources]="dpkg-dev"
)

say() { echo "==> $*" >&2; }

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the running script, and exits with the given status.
usage() {
  sed -n '2,/^[^#]/{/shellcheck source/d;s/^# \?//p}' "scripts/${0##*/}"
  exit "$1"
}

# For arguments that the script does not take.
help_or_refuse() {
  case $1 in
    -h | --help) usage 0 ;;
    *) usage 2 >&2 ;;
  esac
}

has() { command -v "$1" >/dev/null; }

is_installed() { [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed* ]]; }

# install_packages GROUP...: installs what is missing. Without apt, it only lists what is needed.
install_packages() {
  local group package missing=() sudo=()
  for group in "$@"; do
    for package in ${package_groups[$group]}; do
      if has apt-get && is_installed "$package"; then continue; fi
      [[ " ${missing[*]} " == *" $package "* ]] || missing+=("$package")
    done
  done
  ((${#missing[@]} > 0)) || return 0
  if ! has apt-get; then
    echo "There is no apt here. Install what your system has for these Debian packages:"
    printf '  %s\n' "${missing[@]}"
    return
  fi
  say "Installing with apt: ${missing[*]}"
  if ((EUID != 0)); then
    has sudo || die "this needs root, and there is no sudo. As root, run: apt-get install ${missing[*]}"
    sudo=(sudo)
  fi
  # One unreachable third-party source fails the update, yet seldom the install.
  "${sudo[@]}" apt-get update -qq || say "apt-get update failed; going on with the lists at hand"
  "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# use_python NAME...: installs requirements/NAME.txt in a virtual environment outside the checkout,
# and puts that environment first on PATH.
use_python() {
  local name index arguments=()
  install_packages python
  if [[ ! -x $venv/bin/uv ]]; then
    say "Creating a Python environment in $venv"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --constraint requirements/constraints.txt uv
  fi
  export PATH=$venv/bin:$PATH
  # uv does not read pip's settings.
  index=${PIP_INDEX_URL:-$(pip config get global.index-url 2>/dev/null || true)}
  [[ -z $index ]] || export UV_DEFAULT_INDEX=${UV_DEFAULT_INDEX:-$index}
  for name in "$@"; do arguments+=(--requirement "requirements/$name.txt"); done
  say "Checking the Python packages for: $*"
  UV_HTTP_TIMEOUT=${UV_HTTP_TIMEOUT:-300} uv pip install --python "$venv/bin/python" --system-certs \
    --constraint requirements/constraints.txt --excludes requirements/excluded.txt "${arguments[@]}"
}

# private_apt ARCHITECTURE ARGUMENT...: apt-get with lists of its own, which has source packages too.
# It needs no root, and leaves the system's architectures as they are.
private_apt() {
  local root=$cache/apt-$1 address
  local options=(-qq -o "APT::Architecture=$1" -o "APT::Architectures=$1" -o "Dir::State=$root"
    -o "Dir::State::status=$root/status" -o "Dir::Cache=$root" -o "Dir::Etc::SourceParts=$root/none"
    -o "Dir::Etc::SourceList=$root/sources.list" -o APT::Sandbox::User="$(id -un)")
  if [[ ! -f $root/updated ]]; then
    mkdir -p "$root"/{lists/partial,none} && touch "$root/status"
    # shellcheck disable=SC2016
    address=$(apt-get indextargets --format '$(REPO_URI) $(RELEASE)' "Label: Debian" | sort | head -1)
    printf '%s %s main\n' deb "$address" deb-src "$address" >"$root/sources.list"
    apt-get "${options[@]}" update && touch "$root/updated"
  fi
  apt-get "${options[@]}" "${@:2}"
}

# Unpacks the arm64 libraries where cmake/arm64.cmake looks for them.
prepare_arm64() {
  local folder=$cache/arm64 package
  install_packages build arm64
  if [[ -f $folder/unpacked ]] || ! has apt-get; then return; fi
  say "Unpacking arm64 packages in $folder"
  mkdir -p "$folder"
  (cd "$folder" && private_apt arm64 download zlib1g-dev libfmt-dev libfmt9 libgtest-dev libgmock-dev)
  for package in "$folder"/*.deb; do dpkg -x "$package" "$folder" && rm "$package"; done
  # With only the archive there, libtaper.so needs no zlib on the device.
  rm "$folder/usr/lib/aarch64-linux-gnu/libz.so"
  touch "$folder/unpacked"
}

# Builds build/cli/taper, which needs nothing that the tests need.
build_command() {
  install_packages build
  say "Building taper"
  [[ -f build/build.ninja ]] || cmake --preset release -DBUILD_TESTING=OFF --log-level=WARNING >&2
  cmake --build --preset release --target taper_cli >&2
}
