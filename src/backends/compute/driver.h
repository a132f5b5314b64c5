// Driver: the little that differs between Vulkan, CUDA and HIP. It moves bytes and runs commands.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <variant>

#include "backends/compute/kernels.h"
#include "backends/compute/kernels/parameters.h"
#include "taper/backends.h"
#include "taper/error.h"

namespace taper {
class Accelerator;
}

namespace taper::compute {

// Only its driver can follow an address, but offsets within one allocation may be added to it.
struct Binding {
  void* address = nullptr;
  size_t bytes = 0;
};

struct Dispatch {
  static constexpr size_t kMostParameterBytes = 512;

  const Kernel* kernel = nullptr;
  uint32_t groups = 0;
  // Starting early would spread its groups unevenly, which costs it more than that saves.
  bool is_long = false;
  std::array<Binding, kSlots> slots;
  Header header{};
  std::array<std::byte, kMostParameterBytes> parameters{};
};

struct Move {
  void* from;
  void* to;
  size_t bytes;
};

// Commands that the driver has prepared to run many times.
class Recording {
 public:
  virtual ~Recording() = default;
};

struct Replay {
  const Recording* recording;
};

// A batch of float32 matrices, with one stride of 1.
struct Matrices {
  void* address = nullptr;
  bool is_row_major = true;
  int leading_stride = 0;
  int64_t batch_stride = 0;
};

// For cuBLAS or hipBLAS: output = left * right. The output is row-major.
struct LibraryProduct {
  int batch, rows, columns, depth;
  Matrices left, right, output;
  Binding workspace;
  bool allows_tf32;
};

// For cuDNN. All operands are dense float32 with their channels last.
struct LibraryConvolution {
  std::array<int, 4> input_sizes, weight_sizes, output_sizes;
  std::array<int, 2> stride, padding, dilation;
  void *input, *weight, *output;
  Binding workspace;
  bool allows_tf32;
};

// For cuRAND or hipRAND: an even count of float32, normal or in (0, 1].
struct LibraryRandom {
  bool is_normal;
  uint64_t seed, offset;
  void* output;
  size_t count;
};

using Command =
    std::variant<Dispatch, Move, Replay, LibraryProduct, LibraryConvolution, LibraryRandom>;

struct Limits {
  size_t binding_bytes = SIZE_MAX;
  size_t shared_bytes = size_t{48} << 10;
  int processors = 1;
  bool has_int64 = true;
};

// Memory that kernels can write and the host can read.
struct Mapping {
  void* address = nullptr;
  std::byte* host = nullptr;
};

// A driver found no memory for its own needs, and has done nothing.
class NoRoom : public Error {
 public:
  using Error::Error;
};

// Whether this process was forked after a driver had started, whose threads it then lacks.
bool is_cut_off_by_fork();

// Any number of threads may use a driver at once. Each call takes effect after all that have
// returned before it, and every failure is an Error.
class Driver {
 public:
  virtual ~Driver() = default;
  virtual const Limits& limits() const = 0;

  // Aligned to 256 bytes, or null when memory runs out.
  virtual void* allocate(size_t bytes) = 0;
  virtual void release(void* address) noexcept = 0;
  // For the life of the driver.
  virtual Mapping allocate_mapped(size_t bytes) = 0;

  virtual void upload(const void* from, void* to, size_t bytes) = 0;
  virtual void download(const void* from, void* to, size_t bytes) = 0;

  // Runs the commands in order, and returns at once.
  virtual void enqueue(std::span<const Command> commands) = 0;
  // The same, but it waits for them. Meanwhile, other threads' commands may run beside them.
  virtual void execute(std::span<const Command> commands) = 0;
  // The commands hold no Replay. One thread at a time may execute the recording.
  virtual std::unique_ptr<Recording> record(std::span<const Command> commands) = 0;
  virtual void synchronize() = 0;

  // These load the vendor's library.
  virtual bool has_blas() { return false; }
  virtual bool has_random() { return false; }
  // Nothing if cuDNN is absent, or refuses.
  virtual std::optional<size_t> workspace_for(const LibraryConvolution& /*convolution*/) {
    return std::nullopt;
  }
};

// Only a build with a GPU back end defines this.
std::unique_ptr<Accelerator> make_accelerator(Device device, std::unique_ptr<Driver> driver);

// One of Vulkan, CUDA and HIP. Making one throws if it cannot be used, saying what is missing.
class Backend {
 public:
  virtual ~Backend() = default;
  // There is at least one.
  virtual std::vector<std::string> device_names() = 0;
  virtual std::vector<LibraryInfo> libraries() { return {}; }
  virtual std::unique_ptr<Driver> open(int index) = 0;
};

}  // namespace taper::compute
