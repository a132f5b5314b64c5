#include "frontend/inputs.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "formats/file.h"
#include "ops/primitives.h"

namespace taper::frontend {
namespace {

std::string describe(const IValue& value) {
  if (value.isTensor()) return str(value.toTensor());
  if (value.isScalar()) return str(value.toScalar());
  return value.isString() ? formats::quoted(value.toStringRef()) : value.tagKind();
}

std::string describe(const ValueInfo& input) {
  if (input.constant) return str(describe(*input.constant), " (fixed at export)");
  return str(input.dtype, " ", input.sizes);
}

[[noreturn]] void fail_count(const std::vector<ValueInfo>& inputs, size_t expected, size_t given) {
  std::string list;
  for (const ValueInfo& input : inputs) {
    list += str(list.empty() ? " (\"" : ", \"", input.name, "\": ", describe(input));
  }
  fail("expected ", expected, expected == 1 ? " input" : " inputs", list, list.empty() ? "" : ")",
       ", got ", given);
}

bool is_same_constant(const IValue& a, const IValue& b) {
  if (a.isInt() && b.isInt()) return a.toInt() == b.toInt();
  if (a.isScalar() && b.isScalar()) {
    const double x = a.toScalar().toDouble();
    const double y = b.toScalar().toDouble();
    return x == y || (std::isnan(x) && std::isnan(y));
  }
  if (a.isString() && b.isString()) return a.toStringRef() == b.toStringRef();
  return a.isNone() && b.isNone();
}

bool suits(const ValueInfo& input, const IValue& value) {
  if (input.constant) return is_same_constant(*input.constant, value);
  if (!value.isTensor()) return false;
  const Tensor& tensor = value.toTensor();
  return tensor.defined() && tensor.scalar_type() == input.dtype && tensor.sizes() == input.sizes;
}

// Whether two elements might share an address, as those of an expanded tensor do.
bool may_overlap(IntArrayRef sizes, IntArrayRef strides) {
  const Dims order = dimension_order(sizes, strides);
  int64_t reach = 1;
  for (size_t i = order.size(); i-- > 0;) {
    if (sizes[order[i]] <= 1) continue;
    if (strides[order[i]] < reach) return true;
    reach += (sizes[order[i]] - 1) * strides[order[i]];
  }
  return false;
}

void copy_elements(const Tensor& from, const Tensor& to) { launch(Copy{}, from, to); }

}  // namespace

std::vector<IValue> flatten_arguments(const formats::Model& model,
                                      const std::vector<IValue>& arguments) {
  const std::vector<ValueInfo>& inputs = model.info.inputs;
  // Trailing arguments that were fixed at export may be left out, as Python's defaults are.
  std::vector<IValue> flat;
  if (arguments.size() > model.arguments.size()) {
    fail_count(inputs, model.arguments.size(), arguments.size());
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    try {
      model.arguments[i].flatten(arguments[i], flat);
    } catch (const Error& error) {
      fail("argument ", i + 1, " of ", model.arguments.size(), ": ", error.what());
    }
  }
  for (size_t i = flat.size(); i < inputs.size(); ++i) {
    const std::optional<IValue>& constant = inputs[i].constant;
    if (!constant) fail_count(inputs, model.arguments.size(), arguments.size());
    flat.push_back(*constant);
  }
  return flat;
}

PreparedInputs::PreparedInputs(const formats::Model& model, const std::vector<IValue>& given)
    : given_(given) {
  const std::vector<ValueInfo>& expected = model.info.inputs;
  if (given.size() != expected.size()) fill_in_constants(expected);
  for (size_t i = 0; i < expected.size(); ++i) {
    TAPER_CHECK(suits(expected[i], values()[i]), "input \"", expected[i].name, "\": expected ",
                describe(expected[i]), ", got ", describe(values()[i]));
    if (!expected[i].constant) match_strides(i, model.input_strides[i]);
  }
}

// A caller may give the tensors alone.
void PreparedInputs::fill_in_constants(const std::vector<ValueInfo>& expected) {
  const auto tensor_count =
      std::ranges::count_if(expected, [](const ValueInfo& input) { return !input.constant; });
  if (std::ssize(given_) != tensor_count) fail_count(expected, expected.size(), given_.size());
  auto next = given_.begin();
  for (const ValueInfo& input : expected) {
    changed_.push_back(input.constant ? *input.constant : *next++);
  }
}

// The program's calls of `view` and `as_strided` hold only for the strides that it was traced with.
void PreparedInputs::match_strides(size_t index, IntArrayRef strides) {
  const Tensor& tensor = values()[index].toTensor();
  const IntArrayRef sizes = tensor.sizes();
  if (same_layout(sizes, tensor.strides(), strides)) return;
  const Dims target =
      may_overlap(sizes, strides) ? dense_strides_like(sizes, strides) : Dims(strides);
  if (same_layout(sizes, tensor.strides(), target)) return;
  const Tensor copy = new_tensor(sizes, target, tensor.options());
  copy_elements(tensor, copy);
  stand_ins_.push_back({tensor, copy, copy.impl().storage->writes()});
  if (changed_.empty()) changed_ = given_;
  changed_[index] = copy;
}

void PreparedInputs::write_back() const {
  for (const auto& [original, copy, writes_before] : stand_ins_) {
    if (copy.impl().storage->writes() == writes_before) continue;
    TAPER_CHECK(!may_overlap(original.sizes(), original.strides()),
                "the model writes to an input whose elements share memory (", original,
                " with strides ", original.strides(), "); pass a clone of it");
    copy_elements(copy, original);
  }
}

}  // namespace taper::frontend
