// The nested tensors that nn.TransformerEncoder makes of a padded batch, and nothing else uses. One
// is a tuple of the padded batch and a mask, which is true where it is padded.
#include "program/builtins/builtins.h"
#include "program/trial.h"
#include "taper/library.h"

namespace taper::program {
namespace {

using A = Arguments;

const IValue& padded_of(const IValue& nested) { return ivalue::elements_of(nested).at(0); }
const IValue& padding_of(const IValue& nested) { return ivalue::elements_of(nested).at(1); }

// Only the number of valid places in a row counts, and they are taken from its start.
IValue padding_after(const IValue& is_valid) {
  const IValue lengths = call_op("aten::sum", {is_valid, 1, true});
  const IValue places = call_op("aten::arange", {is_valid.toTensor().size(1)},
                                {{"device", is_valid.toTensor().device()}});
  return call_op("aten::ge", {places, lengths});
}

Outcome is_left_aligned(A a) {
  Trial::before_effect();  // as in make_nested, which a plan may hide
  return call_op("aten::equal", {padding_after(a[1]), call_op("aten::logical_not", {a[1]})});
}

Outcome make_nested(A a) {
  // With recording the encoder takes another path, which leaves other values in the padding.
  Trial::before_effect();
  return std::tuple(a[0], padding_after(a[1]));
}

Outcome to_padded(A a) {
  const IValue mask = call_op("aten::unsqueeze", {padding_of(a[0]), -1});
  return call_op("aten::masked_fill", {padded_of(a[0]), mask, a[1]});
}

Outcome encoder_layer(A a) {
  if (!a[0].isTuple()) return std::nullopt;
  constexpr size_t kMaskPosition = 18;
  constexpr int kPaddingMaskType = 1;
  std::vector<IValue> arguments = a.slice(0, kMaskPosition).vec();
  arguments[0] = padded_of(a[0]);
  arguments.insert(arguments.end(), {padding_of(a[0]), kPaddingMaskType});
  return std::tuple(call_op("aten::_transformer_encoder_layer_fwd", arguments), padding_of(a[0]));
}

// Declines unless the first argument is nested, and else asks about its padded form.
template <auto Function>
Outcome of_nested(A a) {
  return a[0].isTuple() ? Outcome(IValue(Function(padded_of(a[0]).toTensor()))) : std::nullopt;
}

constexpr BuiltinRow kRows[]{
    {"aten::_nested_tensor_from_mask_left_aligned", 2, 2, is_left_aligned},
    {"aten::_nested_tensor_from_mask", 2, 3, make_nested},
    {"aten::to_padded_tensor", 3, 3, to_padded},
    {"aten::_transformer_encoder_layer_fwd", 18, 20, encoder_layer},
    {"aten::dim", 1, 1, of_nested<[](const Tensor& padded) { return padded.dim(); }>},
    {"prim::dtype", 1, 1, of_nested<[](const Tensor& padded) { return padded.dtype(); }>},
    {"prim::device", 1, 1, of_nested<[](const Tensor& padded) { return padded.device(); }>},
    {"prim::requires_grad", 1, 1, of_nested<[](const Tensor& /*padded*/) { return false; }>},
    {"prim::is_nested", 1, 1, of_nested<[](const Tensor& /*padded*/) { return true; }>},
};

}  // namespace

std::span<const BuiltinRow> nested_builtins() { return built<kRows>(); }

}  // namespace taper::program
