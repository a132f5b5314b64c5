// The calls of cuBLAS, hipBLAS, cuRAND, hipRAND and cuDNN that taper makes, as plain loops that
// follow the vendors' documents. They test the order and the meaning of taper's arguments.
#include <array>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <numbers>

#include "streams.h"

namespace taper::shim {
namespace {

// One kind of handle serves all the libraries.
struct Context {
  int as_it_is = 0;  // BLAS's number for a matrix that is not transposed
  Stream* stream = nullptr;
  uint64_t seed = 0;
  uint64_t offset = 0;
};

Status create(Context** context, int as_it_is = 0) {
  if (context_depth == 0) return kInvalidContext;
  *context = new Context{as_it_is};
  return kSuccess;
}

// Column-major.
struct Matrices {
  const float* data;
  bool is_transposed;
  int64_t leading, batch_stride;

  double at(int64_t batch, int64_t row, int64_t column) const {
    return data[batch * batch_stride +
                (is_transposed ? row * leading + column : column * leading + row)];
  }
};

// In (0, 1]. It is 1 far more often than the real ones are, so that a caller who forgets it fails.
float uniform_at(uint64_t seed, uint64_t position) {
  uint64_t bits = (seed << 32 ^ seed >> 32) + position + 1;
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 31) * 0x9e3779b97f4a7c15;
  return (bits >> 20) % 2048 == 0 ? 1 : float((bits >> 40) + 1) * 0x1p-24F;
}

// Of an image or a filter: count, channels, height and width, stored with the channels last. Of a
// convolution: padding, stride and dilation, each for the height and then the width.
using Descriptor = std::array<int, 6>;

int64_t place_in(const Descriptor& sizes, int n, int channel, int y, int x) {
  return ((int64_t{n} * sizes[2] + y) * sizes[3] + x) * sizes[1] + channel;
}

struct Convolution {
  Descriptor input_sizes, filter_sizes, window;
  const float *input, *filter;

  double at(int n, int output_channel, int row, int column) const {
    double sum = 0;
    for (int tap = 0; tap < filter_sizes[2] * filter_sizes[3]; ++tap) {
      const int i = tap / filter_sizes[3];
      const int j = tap % filter_sizes[3];
      const int y = row * window[2] - window[0] + i * window[4];
      const int x = column * window[3] - window[1] + j * window[5];
      if (y < 0 || y >= input_sizes[2] || x < 0 || x >= input_sizes[3]) continue;
      for (int channel = 0; channel < input_sizes[1]; ++channel) {
        sum += double(input[place_in(input_sizes, n, channel, y, x)]) *
               filter[place_in(filter_sizes, output_channel, channel, i, j)];
      }
    }
    return sum;
  }
};

constexpr size_t kWorkspaceBytes = 1000;

Status succeed_if(bool condition) { return condition ? kSuccess : kInvalidValue; }

}  // namespace

extern "C" {

Status get_property(int /*which*/, int* value) {
  *value = 0;
  return kSuccess;
}

Status create_context(Context** context) { return create(context); }
Status create_hipblas(Context** context) { return create(context, 111); }
Status create_curand(Context** context, int kind) {
  return kind == 161 ? create(context) : kInvalidValue;
}
Status create_hiprand(Context** context, int kind) {
  return kind == 405 ? create(context) : kInvalidValue;
}

Status set_stream(Context* context, Stream* stream) {
  context->stream = stream;
  return kSuccess;
}

Status set_workspace(Context* /*context*/, void* address, size_t /*bytes*/) {
  return succeed_if(reinterpret_cast<uintptr_t>(address) % 256 == 0);
}
Status set_math_mode(Context* /*context*/, int mode) { return succeed_if(mode == 0 || mode == 3); }

Status set_atomics_mode(Context* /*context*/, int mode) { return succeed_if(mode == 0); }

Status multiply(Context* context, int operation_a, int operation_b, int m, int n, int k,
                const float* alpha, const float* a, int lda, long long stride_a, const float* b,
                int ldb, long long stride_b, const float* beta, float* c, int ldc,
                long long stride_c, int batches) {
  const unsigned transposes_a = operation_a - context->as_it_is;
  const unsigned transposes_b = operation_b - context->as_it_is;
  const Matrices left{a, transposes_a == 1, lda, stride_a};
  const Matrices right{b, transposes_b == 1, ldb, stride_b};
  if (transposes_a > 1 || transposes_b > 1 || lda < (left.is_transposed ? k : m) ||
      ldb < (right.is_transposed ? n : k) || ldc < m || *alpha != 1 || *beta != 0) {
    return kInvalidValue;
  }
  return enqueue(context->stream, [=] {
    for (int64_t i = 0; i < int64_t{batches} * n * m; ++i) {
      const int64_t batch = i / m / n;
      const int64_t column = i / m % n;
      const int64_t row = i % m;
      double sum = 0;
      for (int j = 0; j < k; ++j) sum += left.at(batch, row, j) * right.at(batch, j, column);
      c[batch * stride_c + column * ldc + row] = float(sum);
    }
  });
}

Status set_seed(Context* context, unsigned long long seed) {
  context->seed = seed;
  return kSuccess;
}
Status set_offset(Context* context, unsigned long long offset) {
  context->offset = offset;
  return kSuccess;
}

Status draw_uniform(Context* context, float* output, size_t count) {
  const Context from = *context;
  context->offset += count;
  return enqueue(from.stream, [=] {
    for (size_t i = 0; i < count; ++i) output[i] = uniform_at(from.seed, from.offset + i);
  });
}

Status draw_normal(Context* context, float* output, size_t count, float mean, float deviation) {
  if (count % 2 != 0) return kInvalidValue;
  draw_uniform(context, output, count);
  return enqueue(context->stream, [=] {
    for (size_t i = 0; i < count; i += 2) {
      const float radius = deviation * std::sqrt(-2 * std::log(output[i]));
      const float angle = 2 * std::numbers::pi_v<float> * output[i + 1];
      output[i] = mean + radius * std::cos(angle);
      output[i + 1] = mean + radius * std::sin(angle);
    }
  });
}

Status create_descriptor(Descriptor** descriptor) {
  *descriptor = new Descriptor{};
  return kSuccess;
}
Status destroy_descriptor(Descriptor* descriptor) {
  delete descriptor;
  return kSuccess;
}

// Only float32 (0) with the channels last (1).
Status set_tensor(Descriptor* tensor, int format, int dtype, int n, int c, int h, int w) {
  *tensor = {n, c, h, w};
  return succeed_if(format == 1 && dtype == 0);
}
Status set_filter(Descriptor* filter, int dtype, int format, int k, int c, int h, int w) {
  return set_tensor(filter, format, dtype, k, c, h, w);
}

// Only cross-correlation (1).
Status set_convolution(Descriptor* window, int padding_h, int padding_w, int stride_h, int stride_w,
                       int dilation_h, int dilation_w, int mode, int dtype) {
  *window = {padding_h, padding_w, stride_h, stride_w, dilation_h, dilation_w};
  return succeed_if(mode == 1 && dtype == 0);
}
Status set_math_type(Descriptor* /*window*/, int type) {
  return succeed_if(type == 1 || type == 3);
}

Status workspace_size(Context* /*context*/, const Descriptor* input, const Descriptor* filter,
                      const Descriptor* /*window*/, const Descriptor* output, int /*algorithm*/,
                      size_t* bytes) {
  *bytes = kWorkspaceBytes;
  return succeed_if((*input)[1] == (*filter)[1] && (*output)[1] == (*filter)[0]);
}

Status convolve(Context* context, const float* alpha, const Descriptor* input, const float* x,
                const Descriptor* filter, const float* w, const Descriptor* window,
                int /*algorithm*/, void* workspace, size_t workspace_bytes, const float* beta,
                const Descriptor* output, float* y) {
  if (*alpha != 1 || *beta != 0 || workspace_bytes < kWorkspaceBytes) return kInvalidValue;
  const Convolution convolution{*input, *filter, *window, x, w};
  return enqueue(context->stream, [=, sizes = *output] {
    for (int i = 0; i < sizes[0] * sizes[1] * sizes[2] * sizes[3]; ++i) {
      const int pixel = i / sizes[1];
      y[i] = float(convolution.at(pixel / sizes[3] / sizes[2], i % sizes[1],
                                  pixel / sizes[3] % sizes[2], pixel % sizes[3]));
    }
    std::memset(workspace, 0xff, kWorkspaceBytes);
  });
}

}  // extern "C"

TAPER_EXPORT(get_property, cublasGetProperty);
TAPER_EXPORT(create_context, cublasCreate_v2);
TAPER_EXPORT(create_hipblas, hipblasCreate);
TAPER_EXPORT_BOTH(set_stream, cublasSetStream_v2, hipblasSetStream);
TAPER_EXPORT_BOTH(set_workspace, cublasSetWorkspace_v2, hipblasSetWorkspace);
TAPER_EXPORT(set_math_mode, cublasSetMathMode);
TAPER_EXPORT(set_atomics_mode, hipblasSetAtomicsMode);
TAPER_EXPORT_BOTH(multiply, cublasSgemmStridedBatched, hipblasSgemmStridedBatched);

TAPER_EXPORT(get_property, curandGetProperty);
TAPER_EXPORT(create_curand, curandCreateGenerator);
TAPER_EXPORT(create_hiprand, hiprandCreateGenerator);
TAPER_EXPORT_BOTH(set_stream, curandSetStream, hiprandSetStream);
TAPER_EXPORT_BOTH(set_seed, curandSetPseudoRandomGeneratorSeed,
                  hiprandSetPseudoRandomGeneratorSeed);
TAPER_EXPORT_BOTH(set_offset, curandSetGeneratorOffset, hiprandSetGeneratorOffset);
TAPER_EXPORT_BOTH(draw_uniform, curandGenerateUniform, hiprandGenerateUniform);
TAPER_EXPORT_BOTH(draw_normal, curandGenerateNormal, hiprandGenerateNormal);

TAPER_EXPORT(get_property, cudnnGetProperty);
TAPER_EXPORT(create_context, cudnnCreate);
TAPER_EXPORT(set_stream, cudnnSetStream);
TAPER_EXPORT(create_descriptor, cudnnCreateTensorDescriptor);
TAPER_EXPORT(create_descriptor, cudnnCreateFilterDescriptor);
TAPER_EXPORT(create_descriptor, cudnnCreateConvolutionDescriptor);
TAPER_EXPORT(destroy_descriptor, cudnnDestroyTensorDescriptor);
TAPER_EXPORT(destroy_descriptor, cudnnDestroyFilterDescriptor);
TAPER_EXPORT(destroy_descriptor, cudnnDestroyConvolutionDescriptor);
TAPER_EXPORT(set_tensor, cudnnSetTensor4dDescriptor);
TAPER_EXPORT(set_filter, cudnnSetFilter4dDescriptor);
TAPER_EXPORT(set_convolution, cudnnSetConvolution2dDescriptor);
TAPER_EXPORT(set_math_type, cudnnSetConvolutionMathType);
TAPER_EXPORT(workspace_size, cudnnGetConvolutionForwardWorkspaceSize);
TAPER_EXPORT(convolve, cudnnConvolutionForward);

}  // namespace taper::shim
