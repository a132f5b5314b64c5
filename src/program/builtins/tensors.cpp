// Questions about tensors and devices, and conversions between tensors and Python's values.
#include "core/accelerator.h"
#include "core/primitive.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "ops/promotion.h"
#include "program/builtins/builtins.h"
#include "program/trial.h"
#include "taper/library.h"
#include "taper/ops/complex.h"

namespace taper::program {
namespace {

using A = Arguments;
using T = const Tensor&;

// Declines unless the first argument is a tensor.
template <auto Function>
Outcome of_tensor(A a) {
  return a[0].isTensor() ? Outcome(IValue(Function(a[0].toTensor()))) : std::nullopt;
}

Outcome size(A a) {
  T tensor = a[0].toTensor();
  return a.size() > 1 ? IValue(tensor.size(a[1].toInt())) : IValue(tensor.sizes().vec());
}

Outcome stride(A a) {
  T tensor = a[0].toTensor();
  return a.size() > 1 ? IValue(tensor.stride(a[1].toInt())) : IValue(tensor.strides().vec());
}

Outcome is_contiguous(A a) {
  return a[0].toTensor().is_contiguous(a.size() > 1 ? a[1].toMemoryFormat()
                                                    : MemoryFormat::Contiguous);
}

IValue as_lists(T tensor) {
  if (tensor.dim() == 0) return tensor.item();
  std::vector<IValue> list;
  for (const Tensor& row : readable(tensor).unbind()) list.push_back(as_lists(row));
  return list;
}

Outcome number_to_tensor(A a) {
  const Scalar number = a[0].toScalar();
  return full({}, number, number.type());
}

Tensor as_double_tensor(const IValue& value) {
  return value.isTensor() ? value.toTensor().to(kDouble) : full({}, value.toScalar(), kDouble);
}

Outcome make_complex(A a) {
  Tensor number = complex(as_double_tensor(a[0]), as_double_tensor(a[1]));
  number.impl().is_number = true;
  return number;
}

// `cmath.rect`
Outcome from_polar(A a) {
  if (!a[0].isScalar()) return std::nullopt;
  return call_op("aten::polar", {as_double_tensor(a[0]), as_double_tensor(a[1])});
}

Outcome copy_number(A a) {
  return a[1].isScalar() ? Outcome(call_op("aten::fill_", a.vec())) : std::nullopt;
}

Outcome broadcast(A a) {
  return IntArrayRef(broadcast_sizes(a[0].toIntVector(), a[1].toIntVector()));
}

Outcome promoted(A a) {
  const auto term = [](const IValue& value) {
    return value.isTensor() ? Term(value.toTensor()) : Term(value.toScalar());
  };
  return result_type({term(a[0]), term(a[1])});
}

Outcome device_index(A a) {
  const Device device = a[0].toDevice();
  return device.has_index() ? IValue(int64_t{device.index()}) : IValue();
}

constexpr auto kNo = of_tensor<[](T /*tensor*/) { return false; }>;
constexpr auto kNone = of_tensor<[](T /*tensor*/) { return IValue(); }>;
constexpr auto kSelf = of_tensor<[](T tensor) { return tensor; }>;
constexpr auto kDevice = of_tensor<[](T tensor) { return tensor.device(); }>;

Outcome gradient(A a) {
  if (is_recording()) throw ValueNeeded();
  const Tensor& grad = a[0].toTensor().grad();
  return grad.defined() ? grad : IValue();
}

Outcome set_requires_grad(A a) {
  Trial::before_effect();
  if (!InferenceMode::is_enabled())
    a[0].toTensor().set_requires_grad(kHasAutograd && (a.size() < 2 || a[1].toBool()));
  return a[0];
}

Outcome initialize(const std::string& op, A a) {
  const NoGradGuard no_grad;
  return call_op(op, a.vec());
}

constexpr BuiltinRow kRows[]{
    {"aten::size", 1, 2, size},
    {"prim::shape", 1, 1, size},
    {"aten::stride", 1, 2, stride},
    {"aten::is_contiguous", 1, 2, is_contiguous},
    {"aten::len", 1, 1, of_tensor<[](T tensor) { return tensor.size(0); }>},
    {"aten::dim", 1, 1, of_tensor<[](T tensor) { return tensor.dim(); }>},
    {"aten::numel", 1, 1, of_tensor<[](T tensor) { return tensor.numel(); }>},
    {"aten::storage_offset", 1, 1,
     [](A a) -> Outcome { return call_op("aten::sym_storage_offset", {a[0]}); }},
    {"aten::element_size", 1, 1, of_tensor<[](T tensor) { return tensor.element_size(); }>},
    {"aten::is_floating_point", 1, 1,
     of_tensor<[](T tensor) { return tensor.is_floating_point(); }>},
    {"aten::is_complex", 1, 1, of_tensor<[](T tensor) { return tensor.is_complex(); }>},
    {"aten::is_signed", 1, 1,
     of_tensor<[](T tensor) { return tensor.dtype() != kBool && tensor.dtype() != kByte; }>},
    {"aten::is_same_size", 2, 2,
     [](A a) -> Outcome { return a[0].toTensor().sizes() == a[1].toTensor().sizes(); }},
    {"prim::itemsize", 1, 1, of_tensor<[](T tensor) { return tensor.element_size(); }>},
    {"prim::nbytes", 1, 1, of_tensor<[](T tensor) { return tensor.nbytes(); }>},
    {"aten::broadcast_shapes", 2, 2, broadcast},
    {"aten::_infer_size", 2, 2, broadcast},
    {"aten::result_type", 2, 2, promoted},
    {"aten::can_cast", 2, 2,
     [](A a) -> Outcome { return canCast(a[0].toScalarType(), a[1].toScalarType()); }},
    {"aten::get_device", 1, 1,
     of_tensor<[](T tensor) { return int64_t{tensor.device().index()}; }>},
    {"prim::dtype", 1, 1, of_tensor<[](T tensor) { return tensor.dtype(); }>},
    {"prim::layout", 1, 1, of_tensor<[](T /*tensor*/) { return kStrided; }>},
    {"prim::device", 1, 1, kDevice},
    {"prim::is_cpu", 1, 1, of_tensor<[](T tensor) { return tensor.device().is_cpu(); }>},
    {"prim::is_cuda", 1, 1, of_tensor<[](T tensor) { return tensor.is_cuda(); }>},
    {"prim::is_vulkan", 1, 1, of_tensor<[](T tensor) { return tensor.is_vulkan(); }>},
    {"prim::is_meta", 1, 1, kNo},
    {"prim::is_mps", 1, 1, kNo},
    {"prim::is_mkldnn", 1, 1, kNo},
    {"prim::is_nested", 1, 1, kNo},
    {"prim::is_quantized", 1, 1, kNo},
    {"prim::is_sparse", 1, 1, kNo},
    {"prim::is_sparse_csr", 1, 1, kNo},
    {"prim::is_ipu", 1, 1, kNo},
    {"prim::is_maia", 1, 1, kNo},
    {"prim::is_mtia", 1, 1, kNo},
    {"prim::is_xla", 1, 1, kNo},
    {"prim::is_xpu", 1, 1, kNo},
    {"aten::is_conj", 1, 1, kNo},
    {"aten::is_neg", 1, 1, kNo},
    {"aten::is_inference", 1, 1, kNo},
    {"aten::is_pinned", 1, 1, kNo},
    {"aten::retains_grad", 1, 1, of_tensor<[](T tensor) { return tensor.retains_grad(); }>},
    {"aten::is_leaf", 1, 1, of_tensor<[](T tensor) { return tensor.is_leaf(); }>},
    {"prim::grad", 1, 1, gradient},
    {"prim::name", 1, 1, kNone},
    {"prim::requires_grad", 1, 1, of_tensor<[](T tensor) { return tensor.requires_grad(); }>},
    {"aten::requires_grad_", 1, 2, set_requires_grad},
    {"prim::data", 1, 1, of_tensor<[](T tensor) { return tensor.data(); }>},
    // Whatever device a program names, it runs on the model's.
    {"aten::cpu", 1, 1, of_tensor<[](T tensor) { return tensor.to(default_device()); }>},
    {"aten::cuda", 1, 1, kSelf},
    {"aten::device", 1, 2, [](A /*arguments*/) -> Outcome { return default_device(); }},
    {"prim::type", 1, 1, [](A a) -> Outcome { return Device(a[0].toDevice().type()).str(); }},
    {"prim::index", 1, 1, device_index},
    {"prim::tolist", 1, 1, of_tensor<as_lists>},
    {"prim::NumToTensor", 1, 1, number_to_tensor},
    {"aten::Complex", 2, 2, make_complex},
    {"aten::polar", 2, 2, from_polar},
    {"aten::copy_", 2, 2, copy_number},
    // What `nn.init` calls.
    {"aten::_no_grad_zero_", 1, 1, [](A a) { return initialize("aten::zero_", a); }},
    {"aten::_no_grad_fill_", 2, 2, [](A a) { return initialize("aten::fill_", a); }},
    {"aten::_no_grad_uniform_", 3, 4,
     [](A a) { return initialize("aten::uniform_", a.slice(0, 3)); }},
    {"aten::_no_grad_normal_", 3, 4,
     [](A a) { return initialize("aten::normal_", a.slice(0, 3)); }},
};

}  // namespace

std::span<const BuiltinRow> tensor_builtins() { return built<kRows>(); }

}  // namespace taper::program
