// Copying, converting and filling.
#include "backends/compute/encoders.h"
#include "backends/cpu/fill.h"
#include "core/check.h"
#include "core/tensor_impl.h"
#include "ops/geometry.h"
#include "ops/own_derivative.h"
#include "ops/primitives.h"
#include "ops/row.h"
#include "ops/scalars.h"

namespace taper {
namespace {

using Format = std::optional<MemoryFormat>;

struct Fill {
  static constexpr PrimitiveTraits kTraits{.name = "fill"};
  Scalar value;

  void run(Operands /*inputs*/, Operands outputs) const { cpu::fill(value, outputs[0]); }

  void encode(compute::Commands& commands, Operands /*inputs*/, Operands outputs) const {
    compute::fill(commands, value, outputs[0]);
  }
};

// Between devices, only dense blocks of bytes move. The host converts dtypes, as it knows them all.
void transfer(const Tensor& from, const Tensor& to) {
  if (is_recording()) throw ValueNeeded();
  const ScalarType dtype = from.is_cpu() ? to.dtype() : from.dtype();
  const Tensor source = from.to(dtype, false, /*copy=*/!is_dense(from.sizes(), from.strides()));
  const bool lands = dtype == to.dtype() && same_layout(to.sizes(), source.strides(), to.strides());
  const Tensor target =
      lands ? to : new_tensor(to.sizes(), source.strides(), to.options().dtype(dtype));
  copy_bytes({from.device(), read_operand(source).data}, {to.device(), write_operand(target).data},
             source.nbytes());
  if (!lands) to.copy_(target);
}

// Both have the same sizes, and do not overlap.
void convert(const Tensor& from, const Tensor& to) {
  if (from.device() != to.device()) {
    const auto write = [&] { transfer(from, to); };
    Tracker* const tracker = Tracker::of(from, to);
    return tracker != nullptr ? tracker->track(make_primitive(Copy{}), from, to, write) : write();
  }
  if (from.is_complex() == to.is_complex()) return launch(Copy{}, from, to);
  if (from.is_complex()) {
    return launch(Copy{}, to.dtype() == kBool ? from.ne(0) : complex_part(from, 0), to);
  }
  launch(Copy{}, from, complex_part(to, 0));
  launch(Fill{0}, {}, complex_part(to, 1));
}

Tensor to_copy(const Tensor& self, TensorOptions options, bool /*non_blocking*/, Format format) {
  Tensor result = empty_like(self, options, format);
  convert(self, result);
  return result;
}

}  // namespace

Tensor& copy_(Tensor& self, const Tensor& src, bool /*non_blocking*/) {
  check_writable(self);
  Tensor source = src.sizes() == self.sizes() ? src : src.expand_as(self);
  if (may_overlap(self, src)) {
    if (source.impl().geometry == self.impl().geometry && src.dtype() == self.dtype()) return self;
    source = src.clone().expand_as(self);
  }
  convert(source, self);
  return self;
}

Tensor copy(const Tensor& self, const Tensor& src, bool /*non_blocking*/) {
  return empty_like(self).copy_(src);
}

Tensor clone(const Tensor& self, Format memory_format) {
  return to_copy(self, {}, /*non_blocking=*/false, memory_format);
}

Tensor contiguous(const Tensor& self, MemoryFormat memory_format) {
  if (self.is_contiguous(memory_format)) return self;
  TAPER_CHECK(memory_format != MemoryFormat::Preserve,
              "expected a format to make the tensor contiguous in, got preserve_format");
  return self.clone(memory_format);
}

Tensor to(const Tensor& self, TensorOptions options, bool non_blocking, bool copy,
          Format memory_format) {
  TAPER_CHECK(!options.requires_grad(),
              "to: expected options without requires_grad; call requires_grad_() on the result");
  const MemoryFormat format =
      memory_format.value_or(options.memory_format_opt().value_or(MemoryFormat::Preserve));
  const bool unchanged = options.dtype_opt().value_or(self.dtype()) == self.dtype() &&
                         resolve(options.device_opt().value_or(self.device())) == self.device() &&
                         (format == MemoryFormat::Preserve || format == suggested_format(self));
  return unchanged && !copy ? self : to_copy(self, options, non_blocking, format);
}

Tensor to(const Tensor& self, ScalarType dtype, bool non_blocking, bool copy,
          Format memory_format) {
  return self.to(TensorOptions(dtype), non_blocking, copy, memory_format);
}

Tensor to(const Tensor& self, Device device, ScalarType dtype, bool non_blocking, bool copy,
          Format memory_format) {
  return self.to(TensorOptions(dtype).device(device), non_blocking, copy, memory_format);
}

Tensor to(const Tensor& self, const Tensor& other, bool non_blocking, bool copy,
          Format memory_format) {
  return self.to(other.options(), non_blocking, copy, memory_format);
}

Tensor type_as(const Tensor& self, const Tensor& other) { return self.to(other); }

Tensor& fill_(Tensor& self, const Scalar& value) {
  if (self.is_complex()) {
    complex_part(self, 0).fill_(value);
    complex_part(self, 1).fill_(0);
    return self;
  }
  check_storable(value, self.dtype());
  launch(Fill{value}, {}, without_broadcast(self));
  return self;
}

Tensor& fill_(Tensor& self, const Tensor& value) {
  TAPER_CHECK(value.dim() == 0, "expected a 0-d tensor to fill with, got ", value);
  without_broadcast(self).copy_(value);
  return self;
}

Tensor fill(const Tensor& self, const Scalar& value) {
  return with_zero_gradient(self, empty_like(self)).fill_(value);
}
Tensor fill(const Tensor& self, const Tensor& value) {
  return with_zero_gradient(self, empty_like(self)).fill_(value);
}
Tensor& zero_(Tensor& self) { return self.fill_(0); }

namespace {

template <class... Target>
using To = Tensor(const Tensor&, Target..., bool, bool, Format);

constexpr std::array kRows{
    op<copy_>("aten::copy_", "self!, src, non_blocking=False"),
    op<copy>("aten::copy", "self, src, non_blocking=False"),
    op<clone>("aten::clone", "self, *, memory_format=None"),
    op<contiguous>("aten::contiguous", "self, *, memory_format=contiguous_format"),
    op<To<TensorOptions>, to>(
        "aten::to.dtype_layout",
        "self, *, options, non_blocking=False, copy=False, memory_format=None"),
    op<To<ScalarType>, to>("aten::to.dtype",
                           "self, dtype, non_blocking=False, copy=False, memory_format=None"),
    op<To<Device, ScalarType>, to>(
        "aten::to.device",
        "self, device, dtype, non_blocking=False, copy=False, memory_format=None"),
    op<To<const Tensor&>, to>("aten::to.other",
                              "self, other, non_blocking=False, copy=False, memory_format=None"),
    op("aten::to.prim_Device", "self, device, dtype=None, non_blocking=False, copy=False",
       [](const Tensor& self, std::optional<Device> device, std::optional<ScalarType> dtype,
          bool non_blocking, bool copy) {
         return self.to(TensorOptions().dtype(dtype).device(device), non_blocking, copy);
       }),
    op("aten::to.prim_dtype", "self, dtype=None, non_blocking=False, copy=False",
       [](const Tensor& self, std::optional<ScalarType> dtype, bool non_blocking, bool copy) {
         return self.to(TensorOptions().dtype(dtype), non_blocking, copy);
       }),
    op("aten::to.prim_other", "self, non_blocking=False, copy=False",
       [](const Tensor& self, bool non_blocking, bool copy) {
         return self.to(TensorOptions(), non_blocking, copy);
       }),
    op<to_copy>("aten::_to_copy", "self, *, options, non_blocking=False, memory_format=None"),
    op<type_as>("aten::type_as", "self, other"),
    op("aten::lift_fresh_copy", "self",
       [](const Tensor& self) { return self.clone(MemoryFormat::Contiguous); }),
    op<Tensor&(Tensor&, const Scalar&), fill_>("aten::fill_.Scalar", "self!, value"),
    op<Tensor&(Tensor&, const Tensor&), fill_>("aten::fill_.Tensor", "self!, value"),
    op<Tensor(const Tensor&, const Scalar&), fill>("aten::fill.Scalar", "self, value"),
    op<Tensor(const Tensor&, const Tensor&), fill>("aten::fill.Tensor", "self, value"),
    op<zero_>("aten::zero_", "self!"),
};

}  // namespace

OpList copies_ops() { return selected<kRows>(); }

}  // namespace taper
