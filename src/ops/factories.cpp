// New tensors.
#include "ops/factories.h"

#include <cmath>

#include "backends/compute/encoders.h"
#include "backends/cpu/fill.h"
#include "core/check.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/row.h"

namespace taper {
namespace {

using Format = std::optional<MemoryFormat>;

struct Arange {
  static constexpr PrimitiveTraits kTraits{.name = "arange"};
  Scalar start;
  Scalar step;

  void run(Operands /*inputs*/, Operands outputs) const { cpu::arange(start, step, outputs[0]); }

  void encode(compute::Commands& commands, Operands /*inputs*/, Operands outputs) const {
    compute::arange(commands, start, step, outputs[0]);
  }
};

struct Linspace {
  static constexpr PrimitiveTraits kTraits{.name = "linspace"};
  double start;
  double end;

  void run(Operands /*inputs*/, Operands outputs) const { cpu::linspace(start, end, outputs[0]); }
};

// Takes from `defaults` what `options` does not set.
TensorOptions merged(TensorOptions options, TensorOptions defaults) {
  return defaults.merge_in(options);
}

Tensor filled(const Tensor& blank, const Scalar& value, TensorOptions options) {
  return finished(blank.fill_(value), options);
}

// Exact for whole numbers, which a double would round beyond 2^53.
double range_length(const Scalar& start, const Scalar& end, const Scalar& step) {
  int64_t distance = 0;
  if (start.isFloatingPoint() || end.isFloatingPoint() || step.isFloatingPoint() ||
      __builtin_sub_overflow(end.toLong(), start.toLong(), &distance)) {
    return std::ceil((end.toDouble() - start.toDouble()) / step.toDouble());
  }
  if (step.toLong() == -1) return -double(distance);
  const int64_t whole_steps = distance / step.toLong();
  return double(whole_steps) + (distance % step.toLong() != 0 ? 1 : 0);
}

double bound_in(ScalarType dtype, const Scalar& bound) {
  return isIntegralType(dtype, /*include_bool=*/true) ? double(bound.toLong()) : bound.toDouble();
}

Scalar bound_of(const Scalar& number) { return number; }

Scalar bound_of(const Tensor& tensor) {
  TAPER_CHECK(tensor.dim() == 0, "expected a 0-d tensor as a bound, got ", tensor);
  return tensor.item();
}

Tensor tensor_in(const Scalar& /*number*/) { return {}; }
Tensor tensor_in(const Tensor& tensor) { return tensor; }

// As in PyTorch, backward refuses to go through it.
struct SpacingBetweenTensors {
  static constexpr PrimitiveTraits kTraits{.name = "linspace"};
};

template <class Start, class End>
Tensor linspace_between(const Start& start, const End& end, int64_t steps, TensorOptions options) {
  return as_one_step(SpacingBetweenTensors{}, {tensor_in(start), tensor_in(end)},
                     [&] { return linspace(bound_of(start), bound_of(end), steps, options); });
}

}  // namespace

Tensor empty(IntArrayRef size, TensorOptions options, Format memory_format) {
  if (!memory_format) memory_format = options.memory_format_opt();
  if (!memory_format) return finished(new_tensor(size, plain(options)), options);
  return empty_strided(size, format_strides(size, *memory_format), options);
}

Tensor empty_strided(IntArrayRef size, IntArrayRef stride, TensorOptions options) {
  return finished(new_tensor(size, stride, plain(options)), options);
}

Tensor empty_permuted(IntArrayRef size, IntArrayRef physical_layout, TensorOptions options) {
  TAPER_CHECK(physical_layout.size() == size.size(), "expected an order of ", size.size(),
              " dimensions, got ", physical_layout);
  element_count(size);
  return empty_strided(
      size, ordered_strides(size, distinct_dims(physical_layout, std::ssize(size))), options);
}

Tensor zeros(IntArrayRef size, TensorOptions options) {
  return filled(empty(size, plain(options)), 0, options);
}
Tensor ones(IntArrayRef size, TensorOptions options) {
  return filled(empty(size, plain(options)), 1, options);
}

Tensor full(IntArrayRef size, const Scalar& fill_value, TensorOptions options) {
  if (!fill_value.isFloatingPoint()) options = merged(options, fill_value.type());
  return filled(empty(size, plain(options)), fill_value, options);
}

Tensor scalar_tensor(const Scalar& value, TensorOptions options) {
  return filled(empty({}, plain(options)), value, options);
}

Tensor empty_like(const Tensor& self, TensorOptions options, Format memory_format) {
  if (!memory_format) memory_format = options.memory_format_opt();
  return empty_strided(self.sizes(), strides_like(self, memory_format),
                       merged(options, self.options()));
}

Tensor zeros_like(const Tensor& self, TensorOptions options, Format memory_format) {
  return full_like(self, 0, options, memory_format);
}

Tensor ones_like(const Tensor& self, TensorOptions options, Format memory_format) {
  return full_like(self, 1, options, memory_format);
}

Tensor full_like(const Tensor& self, const Scalar& fill_value, TensorOptions options,
                 Format memory_format) {
  return filled(empty_like(self, options.requires_grad(false), memory_format), fill_value, options);
}

Tensor new_empty(const Tensor& self, IntArrayRef size, TensorOptions options) {
  return empty(size, merged(options, self.options()));
}

Tensor new_empty_strided(const Tensor& self, IntArrayRef size, IntArrayRef stride,
                         TensorOptions options) {
  return empty_strided(size, stride, merged(options, self.options()));
}

Tensor new_zeros(const Tensor& self, IntArrayRef size, TensorOptions options) {
  return self.new_full(size, 0, options);
}

Tensor new_ones(const Tensor& self, IntArrayRef size, TensorOptions options) {
  return self.new_full(size, 1, options);
}

Tensor new_full(const Tensor& self, IntArrayRef size, const Scalar& fill_value,
                TensorOptions options) {
  return filled(self.new_empty(size, plain(options)), fill_value, options);
}

Tensor arange(const Scalar& end, TensorOptions options) { return arange(0, end, 1, options); }

Tensor arange(const Scalar& start, const Scalar& end, TensorOptions options) {
  return arange(start, end, 1, options);
}

Tensor arange(const Scalar& start, const Scalar& end, const Scalar& step, TensorOptions options) {
  const bool is_real = start.isFloatingPoint() || end.isFloatingPoint() || step.isFloatingPoint();
  if (!is_real) options = merged(options, kLong);
  TAPER_CHECK(options.dtype() != kBool, "expected a numeric dtype, got bool");
  // PyTorch counts the elements of an int64 range from whole numbers, and of no other.
  if (is_real && options.dtype() == kLong) {
    return arange(start.toLong(), end.toLong(), step.toLong(), options);
  }
  const double distance = end.toDouble() - start.toDouble();
  TAPER_CHECK(step.toDouble() != 0 && distance / step.toDouble() >= 0,
              "expected a step that leads from ", start, " to ", end, ", got ", step);
  const double length = range_length(start, end, step);
  TAPER_CHECK(length < 0x1p62, "the range from ", start, " to ", end, " by ", step, " is too long");
  Tensor result = empty(static_cast<int64_t>(length), plain(options));
  launch(Arange{start, step}, {}, result);
  return finished(result, options);
}

Tensor range(const Scalar& start, const Scalar& end, const Scalar& step, TensorOptions options) {
  const double whole_steps = std::floor((end.toDouble() - start.toDouble()) / step.toDouble());
  TAPER_CHECK(whole_steps >= 0 && whole_steps < 0x1p62, "expected a step that leads from ", start,
              " to ", end, ", got ", step);
  Tensor result = empty(static_cast<int64_t>(whole_steps) + 1, plain(options));
  launch(Arange{start, step}, {}, result);
  return finished(result, options);
}

Tensor range(const Scalar& start, const Scalar& end, TensorOptions options) {
  return range(start, end, 1, options);
}

Tensor linspace(const Scalar& start, const Scalar& end, int64_t steps, TensorOptions options) {
  TAPER_CHECK(options.dtype() != kBool, "expected a numeric dtype, got bool");
  Tensor result = empty(steps, plain(options));
  launch(Linspace{bound_in(options.dtype(), start), bound_in(options.dtype(), end)}, {}, result);
  return finished(result, options);
}

Tensor linspace(const Tensor& start, const Tensor& end, int64_t steps, TensorOptions options) {
  return linspace_between(start, end, steps, options);
}

// In float64, since the power magnifies the exponent's rounding.
Tensor logspace(const Scalar& start, const Scalar& end, int64_t steps, double base,
                TensorOptions options) {
  const Tensor exponents =
      linspace(bound_in(options.dtype(), start), bound_in(options.dtype(), end), steps,
               plain(options).dtype(kDouble));
  return finished(pow(base, exponents).to(options.dtype()), options);
}

Tensor eye(int64_t n, TensorOptions options) { return eye(n, n, options); }

Tensor eye(int64_t n, int64_t m, TensorOptions options) {
  Tensor result = zeros({n, m}, plain(options));
  result.diagonal().fill_(1);
  return finished(result, options);
}

Tensor from_blob(void* data, IntArrayRef sizes, TensorOptions options) {
  return from_blob(data, sizes, contiguous_strides(sizes), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides, TensorOptions options) {
  return from_blob(data, sizes, strides, nullptr, options);
}

Tensor from_blob(void* data, IntArrayRef sizes, std::function<void(void*)> deleter,
                 TensorOptions options) {
  return from_blob(data, sizes, contiguous_strides(sizes), std::move(deleter), options);
}

Tensor from_blob(void* data, IntArrayRef sizes, IntArrayRef strides,
                 std::function<void(void*)> deleter, TensorOptions options) {
  const size_t element = elementSize(options.dtype());
  const size_t bytes = extent(sizes, strides) * element;
  TAPER_CHECK(data != nullptr || bytes == 0, "from_blob: expected memory for the shape ", sizes,
              ", got a null pointer");
  const size_t alignment = elementSize(toRealValueType(options.dtype()));
  TAPER_CHECK(reinterpret_cast<uintptr_t>(data) % alignment == 0,
              "from_blob: expected an address that is a multiple of ", alignment, " for ",
              options.dtype());
  const Device device = resolve(options.device());
  TAPER_CHECK(!device.is_vulkan(), "from_blob: Vulkan's memory has no addresses; use to()");
  if (!deleter) deleter = [](void* /*data*/) {};
  Memory memory(static_cast<std::byte*>(data), std::move(deleter));
  // An empty container gives a null pointer, which a storage would take to mean shape-only.
  if (data == nullptr) memory = allocate(0, device);
  auto storage = std::make_shared<Storage>(bytes, std::move(memory), device);
  storage->expose();
  return finished(tensor_on(std::move(storage), options.dtype(), {sizes, strides}), options);
}

namespace {

template <class... Arguments>
using Factory = Tensor(Arguments..., TensorOptions);
using Number = const Scalar&;

Tensor dim_arange(const Tensor& like, int64_t dim) {
  return arange(like.size(dim), like.options().dtype(kLong));
}

constexpr std::array kRows{
    op<empty_permuted>("aten::empty_permuted", "size, physical_layout, *, options"),
    op<empty>("aten::empty.memory_format", "size, *, options, memory_format=None"),
    op<empty_strided>("aten::empty_strided", "size, stride, *, options"),
    op<zeros>("aten::zeros", "size, *, options"),
    op<ones>("aten::ones", "size, *, options"),
    op<full>("aten::full", "size, fill_value, *, options"),
    op<scalar_tensor>("aten::scalar_tensor", "s, *, options"),
    op<empty_like>("aten::empty_like", "self, *, options, memory_format=None"),
    op<zeros_like>("aten::zeros_like", "self, *, options, memory_format=None"),
    op<ones_like>("aten::ones_like", "self, *, options, memory_format=None"),
    op<full_like>("aten::full_like", "self, fill_value, *, options, memory_format=None"),
    op<new_empty>("aten::new_empty", "self, size, *, options"),
    op<new_zeros>("aten::new_zeros", "self, size, *, options"),
    op<new_ones>("aten::new_ones", "self, size, *, options"),
    op<new_full>("aten::new_full", "self, size, fill_value, *, options"),
    op<Factory<Number>, arange>("aten::arange", "end, *, options"),
    op<Factory<Number, Number>, arange>("aten::arange.start", "start, end, *, options"),
    op<Factory<Number, Number, Number>, arange>("aten::arange.start_step",
                                                "start, end, step=1, *, options"),
    op<Factory<Number, Number, int64_t>, linspace>("aten::linspace",
                                                   "start, end, steps, *, options"),
    op<Factory<int64_t>, eye>("aten::eye", "n, *, options"),
    op<Factory<int64_t, int64_t>, eye>("aten::eye.m", "n, m, *, options"),
    op<linspace_between<Tensor, Tensor>>("aten::linspace.Tensor_Tensor",
                                         "start, end, steps, *, options"),
    op<linspace_between<Tensor, Scalar>>("aten::linspace.Tensor_Scalar",
                                         "start, end, steps, *, options"),
    op<linspace_between<Scalar, Tensor>>("aten::linspace.Scalar_Tensor",
                                         "start, end, steps, *, options"),
    op<logspace>("aten::logspace", "start, end, steps, base=10., *, options"),
    op<dim_arange>("aten::_dim_arange", "like, dim"),
    op<new_empty_strided>("aten::new_empty_strided", "self, size, stride, *, options"),
};

}  // namespace

OpList factories_ops() { return selected<kRows>(); }

}  // namespace taper
