#include "formats/pt2/autocast.h"

#include <algorithm>

namespace taper::formats::pt2 {
namespace {

// These run in the lower precision. Any other op runs in its widest input's, or in float32.
bool narrows_inputs(std::string_view op) {
  constexpr std::string_view kOps[]{"linear",
                                    "matmul",
                                    "mm",
                                    "bmm",
                                    "mv",
                                    "addmm",
                                    "addbmm",
                                    "addmv",
                                    "baddbmm",
                                    "einsum",
                                    "prelu",
                                    "lstm",
                                    "gru",
                                    "rnn_tanh",
                                    "rnn_relu",
                                    "tensordot",
                                    "inner",
                                    "linalg_multi_dot",
                                    "linalg_vecdot",
                                    "linalg_matmul",
                                    "scaled_dot_product_attention"};
  op.remove_prefix(std::min(op.size(), op.find("::") + 2));
  op = op.substr(0, op.find('.'));
  return op.starts_with("conv") || op == "_convolution" || std::ranges::count(kOps, op) > 0;
}

IValue converted(const IValue& value, ScalarType dtype) {
  if (value.isList()) {
    std::vector<IValue> list;
    for (const IValue& element : value.toListRef()) list.push_back(converted(element, dtype));
    return list;
  }
  const bool is_eligible = value.isTensor() && value.toTensor().is_floating_point() &&
                           value.toTensor().dtype() != kDouble;
  return is_eligible ? value.toTensor().to(dtype) : value;
}

}  // namespace

program::Builtin autocast_conversion(std::string_view op, ScalarType result) {
  if (result == kComplexFloat) result = kFloat;
  if (!isFloatingType(result) || (result != kFloat && !narrows_inputs(op))) return nullptr;
  return [result](ArrayRef<IValue> arguments) { return converted(arguments[0], result); };
}

}  // namespace taper::formats::pt2
