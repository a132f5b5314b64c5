// Which BLAS and LAPACK the process uses: the build's choice, the environment's or the program's.
#include <strings.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <deque>

#include "backends/blas/loader.h"
#include "core/check.h"
#include "core/platform.h"

namespace taper {
namespace blas {
namespace {

struct Choice {
  std::string requested;
  const Library* library = nullptr;
  std::string problem;
  bool has_failed = false;
};

const char* option_of(Role role) { return role == Role::kBlas ? "TAPER_BLAS" : "TAPER_LAPACK"; }

bool is_word(const std::string& request, const char* word) {
  return strcasecmp(request.c_str(), word) == 0;
}

constexpr const char* kOnlyBuiltin =
    "this build from an op list has only the built-in kernels; configure it with -DTAPER_BLAS";

const Library& load_request(const std::string& request, Role role) {
  TAPER_CHECK(kOpensBlas || role != Role::kBlas, kOnlyBuiltin);
  const Known* known = find_known(request);
  // As in PyTorch, FLAME as a BLAS means the BLIS that it stands on.
  if (known != nullptr && role == Role::kBlas && !known->has_blas) known = find_known("BLIS");
  const Library* linked = load_linked(role);
  if (linked != nullptr && (is_word(request, "linked") || request.ends_with(".a") ||
                            (known != nullptr && linked->describe().name == known->name))) {
    return *linked;
  }
  if (known != nullptr) {
    TAPER_CHECK(role == Role::kBlas || known->has_lapack, known->name,
                " has no LAPACK; FLAME is the one that stands on it");
    return load_known(*known, role);
  }
  TAPER_CHECK(request.find('/') != std::string::npos || request.find(".so") != std::string::npos,
              "expected ", role == Role::kBlas ? "builtin, auto, " : "auto, none, ",
              known_names(role), " or the path of a library");
  return load_file(request, role);
}

const Library* try_request(const std::string& request, Role role) try {
  return &load_request(request, role);
} catch (const Error&) {
  return nullptr;
}

const Choice& current(Role role);

// The first that loads. A LAPACK that belongs with the chosen BLAS comes before the others.
const Library* load_any(Role role) {
  std::vector<std::string> requests{"linked", "OpenBLAS", "MKL"};
  if (role == Role::kBlas) {
    requests.emplace_back("BLIS");
  } else {
    requests.insert(requests.end(), {"liblapack.so.3", "FLAME"});
    if (const Library* blas = current(Role::kBlas).library) {
      const AlgebraLibrary partner = blas->describe();
      requests.insert(requests.begin() + 1, partner.name == "BLIS" ? "FLAME" : partner.path);
    }
    // Any other LAPACK would partly call the one that the program links.
    const void* linked = platform::is_fully_static() ? nullptr : Symbols().find("sgetrf_");
    if (linked != nullptr) requests.insert(requests.begin() + 1, platform::library_path(linked));
  }
  for (const std::string& request : requests) {
    if (const Library* library = try_request(request, role)) return library;
  }
  return nullptr;
}

std::string why_no_lapack() {
  if (platform::is_fully_static()) {
    return "this fully static program links no LAPACK; link it with -Wl,-u,taper_linked_lapack "
           "-lopenblas -lgfortran -lquadmath (on Debian: sudo apt install libopenblas-dev)";
  }
  return str("no LAPACK is installed; to install one: ", find_known("OpenBLAS")->install);
}

Choice resolve(const std::string& request, Role role) try {
  if (role == Role::kBlas && is_word(request, "builtin")) return {request};
  if (role == Role::kLapack && is_word(request, "none")) {
    return {request, nullptr, "TAPER_LAPACK is none; set it to auto"};
  }
  if (!is_word(request, "auto")) return {request, &load_request(request, role)};
  const Library* library = load_any(role);
  return {request, library, library == nullptr && role == Role::kLapack ? why_no_lapack() : ""};
} catch (const Error& error) {
  return {request, nullptr, printable(str(option_of(role), "=", request, ": ", error.what())),
          true};
}

std::string first_request(Role role) {
  const char* setting = std::getenv(option_of(role));
  if (setting != nullptr && *setting != '\0') return setting;
  const std::string request(configured(role).request);
  return kOpensBlas && request == "builtin" && load_linked(role) != nullptr ? "linked" : request;
}

// Loading a LAPACK asks for the BLAS.
std::recursive_mutex loading;
constinit std::array<std::atomic<const Choice*>, 2> choices{};

// A choice is kept for good, since a thread may be using it while another makes the next.
const Choice& publish(Choice choice, Role role) {
  static auto* const made = new std::deque<Choice>;
  const auto found = std::ranges::find_if(*made, [&](const Choice& other) {
    return other.requested == choice.requested && other.library == choice.library &&
           other.problem == choice.problem;
  });
  const Choice& kept = found != made->end() ? *found : made->emplace_back(std::move(choice));
  choices[size_t(role)] = &kept;
  return kept;
}

const Choice& current(Role role) {
  if (const Choice* choice = choices[size_t(role)]) return *choice;
  const std::lock_guard lock(loading);
  if (const Choice* choice = choices[size_t(role)]) return *choice;
  return publish(resolve(first_request(role), role), role);
}

void choose(const std::string& request, Role role) {
  const std::lock_guard lock(loading);
  Choice choice = resolve(request, role);
  TAPER_CHECK(!choice.has_failed, choice.problem);
  publish(std::move(choice), role);
}

AlgebraLibrary describe(const Choice& choice) {
  AlgebraLibrary description{.name = "none"};
  if (choice.library != nullptr) {
    description = choice.library->describe();
  } else if (choice.problem.empty()) {
    description = {
        .name = "builtin", .version = version(), .kernel = cpu_isa(), .threads = get_num_threads()};
  }
  description.requested = choice.requested;
  description.problem = choice.problem;
  description.has_failed = choice.has_failed;
  return description;
}

}  // namespace

const Library* chosen_blas() {
  if constexpr (!kOpensBlas) {
    static const std::string request = first_request(Role::kBlas);
    TAPER_CHECK(is_word(request, "builtin") || is_word(request, "auto"),
                "TAPER_BLAS=", printable(request), ": ", kOnlyBuiltin);
    return nullptr;
  }
  const Choice& choice = current(Role::kBlas);
  TAPER_CHECK(!choice.has_failed, choice.problem);
  return choice.library;
}

const Library& lapack() {
  const Choice& choice = current(Role::kLapack);
  TAPER_CHECK(choice.library != nullptr, "this op needs LAPACK, but ", choice.problem);
  return *choice.library;
}

}  // namespace blas

using blas::Role;

void set_blas(const std::string& choice) { blas::choose(choice, Role::kBlas); }
void set_lapack(const std::string& choice) { blas::choose(choice, Role::kLapack); }

AlgebraLibrary blas_info() { return blas::describe(blas::current(Role::kBlas)); }
AlgebraLibrary lapack_info() { return blas::describe(blas::current(Role::kLapack)); }

std::vector<AlgebraLibrary> installed_blas_libraries() {
  const std::lock_guard lock(blas::loading);
  std::vector<std::string> requests{
      blas::current(Role::kBlas).requested, "linked", "OpenBLAS", "BLIS", "MKL", "libblas.so.3"};
  // Debian keeps the reference where libblas.so.3 hides it behind any other.
  for (const char* machine : {"x86_64", "aarch64"}) {
    requests.push_back(str("/usr/lib/", machine, "-linux-gnu/blas/libblas.so.3"));
  }
  std::vector<AlgebraLibrary> libraries;
  for (const std::string& request : requests) {
    const blas::Library* library = blas::try_request(request, Role::kBlas);
    if (library == nullptr) continue;
    AlgebraLibrary found = blas::describe({request, library});
    const auto is_same = [&](const AlgebraLibrary& other) {
      return other.name == found.name && other.kernel == found.kernel &&
             (other.version == found.version || found.version.empty());
    };
    if (std::ranges::none_of(libraries, is_same)) libraries.push_back(std::move(found));
  }
  return libraries;
}

}  // namespace taper
