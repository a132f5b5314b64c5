// The vendors' libraries for products, random numbers and convolutions. Making one throws if it
// cannot be loaded. A handle belongs to one device, and to one thread at a time.
#pragma once

#include <mutex>

#include "backends/compute/driver.h"
#include "backends/gpu/library.h"
#include "core/check.h"

namespace taper::gpu {

// NVIDIA's libraries give the major, minor and patch numbers as the properties 0, 1 and 2.
using GetProperty = Status (*)(int which, int* value);

// cuBLAS or hipBLAS.
class Blas {
 public:
  static constexpr std::array kNames{"cuBLAS", "hipBLAS"};
  static constexpr const char* kSubstitute = "taper's own kernels serve all products";
  // By vendor.
  static constexpr std::array kAsItIs{0, 111};
  static constexpr std::array kTransposed{1, 112};
  // hipBLAS's alone.
  static constexpr int kNoAtomics = 0;
  // cuBLAS's alone.
  static constexpr int kDefaultMath = 0;
  static constexpr int kTf32Math = 3;

  explicit Blas(Vendor vendor);
  Handle create() const;
  void run(Handle handle, Handle stream, const compute::LibraryProduct& product) const;

  LibraryInfo info;

 private:
  Vendor vendor_;
  Status (*create_)(Handle* handle);
  Status (*set_stream_)(Handle handle, Handle stream);
  Status (*multiply_)(Handle handle, int transposes_a, int transposes_b, int m, int n, int k,
                      const float* alpha, const void* a, int lda, long long stride_a, const void* b,
                      int ldb, long long stride_b, const float* beta, void* c, int ldc,
                      long long stride_c, int batch);
  Status (*set_workspace_)(Handle handle, void* address, size_t bytes) = nullptr;
  Status (*set_math_mode_)(Handle handle, int mode) = nullptr;
  Status (*set_atomics_mode_)(Handle handle, int mode) = nullptr;
};

// cuRAND or hipRAND.
class Random {
 public:
  static constexpr std::array kNames{"cuRAND", "hipRAND"};
  static constexpr const char* kSubstitute = "random numbers come from the CPU";
  // By vendor.
  static constexpr std::array kPhilox{161, 405};

  explicit Random(Vendor vendor);
  Handle create() const;
  void run(Handle generator, Handle stream, const compute::LibraryRandom& draw) const;

  LibraryInfo info;

 private:
  Vendor vendor_;
  Status (*create_)(Handle* generator, int kind);
  Status (*set_stream_)(Handle generator, Handle stream);
  Status (*set_seed_)(Handle generator, unsigned long long seed);
  Status (*set_offset_)(Handle generator, unsigned long long offset);
  Status (*uniform_)(Handle generator, void* output, size_t count);
  Status (*normal_)(Handle generator, void* output, size_t count, float mean, float deviation);
};

// cuDNN, which has no counterpart for HIP here.
class Dnn {
 public:
  static constexpr std::array kNames{"cuDNN", "cuDNN"};
  static constexpr const char* kSubstitute = "taper's own kernels serve all convolutions";
  static constexpr int kFloat32 = 0;
  static constexpr int kChannelsLast = 1;
  static constexpr int kCrossCorrelation = 1;
  static constexpr int kTensorMath = 1;
  static constexpr int kFmaMath = 3;
  static constexpr int kImplicitPrecomputedGemm = 1;

  explicit Dnn(Vendor vendor);
  Handle create() const;
  std::optional<size_t> workspace_for(Handle handle, const compute::LibraryConvolution& call) const;
  void run(Handle handle, Handle stream, const compute::LibraryConvolution& call) const;

  LibraryInfo info;

 private:
  struct Descriptors;
  struct DescriptorKind {
    Status (*create)(Handle* descriptor);
    Status (*destroy)(Handle descriptor);
  };

  Status (*create_)(Handle* handle);
  Status (*set_stream_)(Handle handle, Handle stream);
  DescriptorKind tensors_{}, filters_{}, convolutions_{};
  Status (*set_tensor_)(Handle tensor, int format, int dtype, int n, int c, int h, int w);
  Status (*set_filter_)(Handle filter, int dtype, int format, int k, int c, int h, int w);
  Status (*set_convolution_)(Handle convolution, int padding_h, int padding_w, int stride_h,
                             int stride_w, int dilation_h, int dilation_w, int mode, int dtype);
  Status (*set_math_type_)(Handle convolution, int type);
  Status (*workspace_size_)(Handle handle, Handle input, Handle filter, Handle convolution,
                            Handle output, int algorithm, size_t* bytes);
  Status (*forward_)(Handle handle, const void* alpha, Handle input, const void* x, Handle filter,
                     const void* w, Handle convolution, int algorithm, void* workspace,
                     size_t workspace_bytes, const void* beta, Handle output, void* y);
};

// Loads a library when it is first asked for, since each takes long and much memory.
template <class Functions>
class OnDemand {
 public:
  explicit OnDemand(Vendor vendor) : vendor_(vendor) {}

  // Null if it cannot be loaded.
  const Functions* get() {
    std::call_once(once_, [&] {
      try {
        functions_.emplace(vendor_);
      } catch (const Error& error) {
        problem_ = str(error.what(), "; ", Functions::kSubstitute);
      }
    });
    return functions_ ? &*functions_ : nullptr;
  }

  LibraryInfo info() {
    LibraryInfo info = get() != nullptr ? functions_->info : LibraryInfo{.reason = problem_};
    info.name = Functions::kNames[size_t(vendor_)];
    return info;
  }

 private:
  Vendor vendor_;
  std::once_flag once_;
  std::optional<Functions> functions_;
  std::string problem_;
};

struct MathLibraries {
  explicit MathLibraries(Vendor vendor) : blas(vendor), random(vendor), dnn(vendor) {}

  OnDemand<Blas> blas;
  OnDemand<Random> random;
  OnDemand<Dnn> dnn;
};

}  // namespace taper::gpu
