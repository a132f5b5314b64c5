// `taper doctor`: runs a product on each device, and ends with what is wrong or slow.
#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "commands.h"
#include "files.h"
#include "taper/config.h"
#include "text.h"
#include "timing.h"

namespace taper::cli {
namespace {

constexpr int64_t kSide = 512;
constexpr double kTimingMilliseconds = 200;

struct Remedy {
  DeviceType type;
  const char* option;
  const char* for_driver;
  const char* for_libraries;
};

constexpr std::array kRemedies{
    Remedy{kVulkan, "TAPER_VULKAN",
           "install your GPU's Vulkan driver (on Debian: sudo apt install libvulkan1 "
           "mesa-vulkan-drivers)",
           ""},
    Remedy{kCUDA, "TAPER_CUDA",
           "install NVIDIA's driver (on Debian: sudo apt install nvidia-driver)",
           "export CUDA_HOME=<the CUDA toolkit's folder>, or add the library's folder to "
           "LD_LIBRARY_PATH"},
    Remedy{
        kHIP, "TAPER_HIP",
        "install ROCm (on Debian: sudo apt install libamdhip64-5) and join the group that may use "
        "the GPU (sudo adduser $USER render)",
        "export ROCM_PATH=<ROCm's folder>, or add the library's folder to LD_LIBRARY_PATH"}};

// Small whole numbers, whose product is exact in any order of summation, and in TF32 too.
Tensor whole_numbers(int64_t period) {
  Tensor matrix = empty({kSide, kSide}, kFloat);
  std::generate_n(matrix.data_ptr<float>(), matrix.numel(), [period, next = int64_t{0}]() mutable {
    return static_cast<float>(next++ % period - 4);
  });
  return matrix;
}

std::vector<float> plain_product(const float* left, const float* right) {
  std::vector<float> product(kSide * kSide);
  for (int64_t row = 0; row < kSide; ++row) {
    for (int64_t inner = 0; inner < kSide; ++inner) {
      for (int64_t column = 0; column < kSide; ++column) {
        product[row * kSide + column] += left[row * kSide + inner] * right[inner * kSide + column];
      }
    }
  }
  return product;
}

// Mesa's and Google's Vulkan drivers for the CPU.
bool is_software(const std::string& name) {
  return name.starts_with("llvmpipe") || name.starts_with("SwiftShader");
}

class Doctor {
 public:
  void examine(Device device, const std::string& name, const std::string& fix) try {
    const double speed = gigaflops_per_second(device);
    fmt::print("{:<9} ok  {:8.1f} GFLOP/s  {}\n", device.str(), speed, printable(name));
  } catch (const Error& error) {
    fmt::print("{:<9} failed  {}\n", device.str(), printable(name));
    broken(device, error.what(), fix);
  }

  void examine(const BackendInfo& backend) {
    const Remedy& remedy = *std::ranges::find(kRemedies, backend.type, &Remedy::type);
    const std::string type = Device(backend.type).str();
    if (!backend.available) {
      fmt::print("{:<9} {}\n", type, backend.built ? "not available" : "not built");
      if (!backend.built) return;
      return broken(backend.type, backend.reason,
                    fmt::format("{}, or rebuild with -D{}=OFF", remedy.for_driver, remedy.option));
    }
    DeviceIndex index = 0;
    for (const std::string& name : backend.devices) {
      examine({backend.type, index++}, name, fmt::format("{} anew", remedy.for_driver));
    }
    if (std::ranges::all_of(backend.devices, is_software)) {
      note("slow", type, "its only device is software that runs on the CPU",
           fmt::format("{}, or use --device cpu", remedy.for_driver));
    }
    for (const LibraryInfo& library : backend.libraries) {
      if (!library.path.empty()) continue;
      note("slow", type, fmt::format("{} is missing: {}", library.name, library.reason),
           fmt::format("install {}, then {}", library.name, remedy.for_libraries));
    }
  }

  void conclude() const {
    fmt::print("\n{}", findings_.empty() ? "nothing is wrong\n" : findings_);
    flush_standard_output();
    if (!broken_.empty()) fail("not working: {}", fmt::join(broken_, ", "));
  }

 private:
  // Throws unless the device itself gives the right answer.
  double gigaflops_per_second(Device device) const {
    const Tensor left = left_.to(device);
    const Tensor right = right_.to(device);
    const Tensor product = matmul(left, right).cpu().contiguous();
    if (!std::equal(expected_.begin(), expected_.end(), product.const_data_ptr<float>())) {
      fail("it gives a wrong matrix product");
    }
    if (device_statistics(device).cpu_fallbacks > 0) fail("it leaves products to the CPU");
    double calls = 0;
    const Stopwatch watch;
    for (; watch.milliseconds() < kTimingMilliseconds; ++calls) {
      matmul(left, right);
      synchronize(device);
    }
    return calls * 2 * kSide * kSide * kSide / (watch.milliseconds() * 1e6);
  }

  void note(const char* kind, const std::string& subject, const std::string& cause,
            const std::string& fix) {
    findings_ += fmt::format("{}: {}: {}\n  fix: {}\n", kind, subject, printable(cause), fix);
  }

  void broken(Device device, const std::string& cause, const std::string& fix) {
    note("wrong", broken_.emplace_back(device.str()), cause, fix);
  }

  Tensor left_ = whole_numbers(11);
  Tensor right_ = whole_numbers(13);
  std::vector<float> expected_ =
      plain_product(left_.const_data_ptr<float>(), right_.const_data_ptr<float>());
  std::string findings_;
  std::vector<std::string> broken_;
};

}  // namespace

void doctor_command() {
  const Config config = get_config();
  Doctor doctor;
  doctor.examine(
      kCPU,
      fmt::format("{}, {} thread{}", config.isa, config.threads, config.threads == 1 ? "" : "s"),
      "export TAPER_ISA=<an older instruction set>, and report this bug");
  for (const BackendInfo& backend : config.backends) doctor.examine(backend);
  doctor.conclude();
}

}  // namespace taper::cli
