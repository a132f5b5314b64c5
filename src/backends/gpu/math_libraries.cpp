#include "backends/gpu/math_libraries.h"

#include <functional>

namespace taper::gpu {
namespace {

constexpr float kOne = 1;
constexpr float kZero = 0;

void check(Status status, const std::array<const char*, 2>& names, Vendor vendor) {
  TAPER_CHECK(status == 0, names[size_t(vendor)], " failed with status ", status);
}

std::string version_from(Library& library, const char* function_name) {
  GetProperty property = nullptr;
  library.bind(property, function_name);
  std::array<int, 3> parts{};
  for (int i = 0; i < 3; ++i) property(i, &parts[i]);
  return str(parts[0], ".", parts[1], ".", parts[2]);
}

}  // namespace

Blas::Blas(Vendor vendor) : vendor_(vendor) {
  Library library = vendor == Vendor::kNvidia ? Library(vendor, "cublas", {13, 12})
                                              : Library(vendor, "hipblas", {3, 2, 1, 0});
  library.bind(create_, "cublasCreate_v2", "hipblasCreate");
  library.bind(set_stream_, "cublasSetStream_v2", "hipblasSetStream");
  library.bind(multiply_, "cublasSgemmStridedBatched", "hipblasSgemmStridedBatched");
  info.path = library.path();
  if (vendor == Vendor::kAmd) {
    library.bind(set_atomics_mode_, nullptr, "hipblasSetAtomicsMode");
    library.bind_optional(set_workspace_, "hipblasSetWorkspace");
    return;
  }
  library.bind(set_workspace_, "cublasSetWorkspace_v2");
  library.bind(set_math_mode_, "cublasSetMathMode");
  info.version = version_from(library, "cublasGetProperty");
}

Handle Blas::create() const {
  Handle handle = nullptr;
  if (create_(&handle) != 0) return nullptr;
  // hipBLAS may otherwise add in an order that varies from run to run.
  if (set_atomics_mode_ != nullptr) check(set_atomics_mode_(handle, kNoAtomics), kNames, vendor_);
  return handle;
}

// The library's matrices are column-major, so it computes the transpose: right^T * left^T.
void Blas::run(Handle handle, Handle stream, const compute::LibraryProduct& product) const {
  const auto operation = [&](const compute::Matrices& matrices) {
    return (matrices.is_row_major ? kAsItIs : kTransposed)[size_t(vendor_)];
  };
  const auto& [batch, rows, columns, depth, left, right, output, workspace, allows_tf32] = product;
  check(set_stream_(handle, stream), kNames, vendor_);
  // A graph outlives its handle's use by this thread, so it needs a workspace of its own.
  if (set_workspace_ != nullptr) {
    check(set_workspace_(handle, workspace.address, workspace.bytes), kNames, vendor_);
  }
  if (set_math_mode_ != nullptr) {
    check(set_math_mode_(handle, allows_tf32 ? kTf32Math : kDefaultMath), kNames, vendor_);
  }
  check(multiply_(handle, operation(right), operation(left), columns, rows, depth, &kOne,
                  right.address, right.leading_stride, right.batch_stride, left.address,
                  left.leading_stride, left.batch_stride, &kZero, output.address,
                  output.leading_stride, output.batch_stride, batch),
        kNames, vendor_);
}

Random::Random(Vendor vendor) : vendor_(vendor) {
  Library library =
      vendor == Vendor::kNvidia ? Library(vendor, "curand", {10}) : Library(vendor, "hiprand", {1});
  library.bind(create_, "curandCreateGenerator", "hiprandCreateGenerator");
  library.bind(set_stream_, "curandSetStream", "hiprandSetStream");
  library.bind(set_seed_, "curandSetPseudoRandomGeneratorSeed",
               "hiprandSetPseudoRandomGeneratorSeed");
  library.bind(set_offset_, "curandSetGeneratorOffset", "hiprandSetGeneratorOffset");
  library.bind(uniform_, "curandGenerateUniform", "hiprandGenerateUniform");
  library.bind(normal_, "curandGenerateNormal", "hiprandGenerateNormal");
  info.path = library.path();
  if (vendor == Vendor::kNvidia) info.version = version_from(library, "curandGetProperty");
}

Handle Random::create() const {
  Handle generator = nullptr;
  return create_(&generator, kPhilox[size_t(vendor_)]) == 0 ? generator : nullptr;
}

void Random::run(Handle generator, Handle stream, const compute::LibraryRandom& draw) const {
  check(set_stream_(generator, stream), kNames, vendor_);
  check(set_seed_(generator, draw.seed), kNames, vendor_);
  check(set_offset_(generator, draw.offset), kNames, vendor_);
  check(draw.is_normal ? normal_(generator, draw.output, draw.count, 0, 1)
                       : uniform_(generator, draw.output, draw.count),
        kNames, vendor_);
}

struct Dnn::Descriptors {
  using Owned = std::unique_ptr<void, Status (*)(Handle)>;

  static void check(Status status) { gpu::check(status, kNames, Vendor::kNvidia); }

  static Owned make(const DescriptorKind& kind) {
    Handle descriptor = nullptr;
    check(kind.create(&descriptor));
    return {descriptor, kind.destroy};
  }

  Descriptors(const Dnn& dnn, const compute::LibraryConvolution& call)
      : input(make(dnn.tensors_)),
        output(make(dnn.tensors_)),
        filter(make(dnn.filters_)),
        convolution(make(dnn.convolutions_)) {
    const auto describe = [&](const Owned& tensor, const std::array<int, 4>& n) {
      check(dnn.set_tensor_(tensor.get(), kChannelsLast, kFloat32, n[0], n[1], n[2], n[3]));
    };
    describe(input, call.input_sizes);
    describe(output, call.output_sizes);
    const auto& [outputs, inputs, height, width] = call.weight_sizes;
    check(dnn.set_filter_(filter.get(), kFloat32, kChannelsLast, outputs, inputs, height, width));
    check(dnn.set_convolution_(convolution.get(), call.padding[0], call.padding[1], call.stride[0],
                               call.stride[1], call.dilation[0], call.dilation[1],
                               kCrossCorrelation, kFloat32));
    // cuDNN's default would allow TF32.
    check(dnn.set_math_type_(convolution.get(), call.allows_tf32 ? kTensorMath : kFmaMath));
  }

  Owned input, output, filter, convolution;
};

Dnn::Dnn(Vendor vendor) {
  TAPER_CHECK(vendor == Vendor::kNvidia, "cuDNN is for NVIDIA's GPUs");
  Library library(vendor, "cudnn", {9});
  library.bind(create_, "cudnnCreate");
  library.bind(set_stream_, "cudnnSetStream");
  library.bind(tensors_.create, "cudnnCreateTensorDescriptor");
  library.bind(tensors_.destroy, "cudnnDestroyTensorDescriptor");
  library.bind(filters_.create, "cudnnCreateFilterDescriptor");
  library.bind(filters_.destroy, "cudnnDestroyFilterDescriptor");
  library.bind(convolutions_.create, "cudnnCreateConvolutionDescriptor");
  library.bind(convolutions_.destroy, "cudnnDestroyConvolutionDescriptor");
  library.bind(set_tensor_, "cudnnSetTensor4dDescriptor");
  library.bind(set_filter_, "cudnnSetFilter4dDescriptor");
  library.bind(set_convolution_, "cudnnSetConvolution2dDescriptor");
  library.bind(set_math_type_, "cudnnSetConvolutionMathType");
  library.bind(workspace_size_, "cudnnGetConvolutionForwardWorkspaceSize");
  library.bind(forward_, "cudnnConvolutionForward");
  info = {.path = library.path(), .version = version_from(library, "cudnnGetProperty")};
}

Handle Dnn::create() const {
  Handle handle = nullptr;
  return create_(&handle) == 0 ? handle : nullptr;
}

std::optional<size_t> Dnn::workspace_for(Handle handle,
                                         const compute::LibraryConvolution& call) const {
  const Descriptors of(*this, call);
  size_t bytes = 0;
  const Status status =
      workspace_size_(handle, of.input.get(), of.filter.get(), of.convolution.get(),
                      of.output.get(), kImplicitPrecomputedGemm, &bytes);
  return status == 0 ? std::optional(bytes) : std::nullopt;
}

void Dnn::run(Handle handle, Handle stream, const compute::LibraryConvolution& call) const {
  const Descriptors of(*this, call);
  Descriptors::check(set_stream_(handle, stream));
  Descriptors::check(forward_(handle, &kOne, of.input.get(), call.input, of.filter.get(),
                              call.weight, of.convolution.get(), kImplicitPrecomputedGemm,
                              call.workspace.address, call.workspace.bytes, &kZero, of.output.get(),
                              call.output));
}

}  // namespace taper::gpu
