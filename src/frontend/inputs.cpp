#include "frontend/inputs.h"

#include <algorithm>
#include <cmath>

#include "core/check.h"
#include "core/listing.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "formats/file.h"
#include "ops/geometry.h"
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
  if (!input.has_shape) return input.type;
  std::string sizes;
  for (const int64_t size : input.sizes)
    append_listed(sizes, size == ValueInfo::kDynamic ? "?" : str(size));
  return str(input.dtype, " [", sizes, "]");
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
  if (!input.has_shape) return program::Type{input.type}.includes(value);
  if (!value.isTensor()) return false;
  const Tensor& tensor = value.toTensor();
  return tensor.defined() && tensor.scalar_type() == input.dtype &&
         std::ranges::equal(tensor.sizes(), input.sizes, [](int64_t size, int64_t expected) {
           return size == expected || expected == ValueInfo::kDynamic;
         });
}

void copy_elements(const Tensor& from, const Tensor& to) { launch(Copy{}, from, to); }

// A file keeps its keywords in the order of the export's call, which need not be that of `forward`.
// So they may come by position only where a swap could not go unnoticed.
void check_keywords_differ(const formats::Model& model) {
  const formats::ExportedCall& call = *model.exported;
  std::vector<std::string> seen;
  for (size_t i = 0, leaf = 0; i < call.arguments.size();
       leaf += call.arguments[i++].leaf_count()) {
    if (i < call.positional_count || call.arguments[i].leaf_count() == 0 ||
        model.info.inputs[leaf].constant)
      continue;
    const std::string kind = describe(model.info.inputs[leaf]);
    TAPER_CHECK(std::ranges::count(seen, kind) == 0, "input \"", call.argument_names[i],
                "\" was exported as a keyword, like another of its shape; pass them by name");
    seen.push_back(kind);
  }
}

}  // namespace

std::vector<IValue> flatten_arguments(const formats::Model& model,
                                      const std::vector<IValue>& positional,
                                      const Kwargs& keywords) {
  const formats::ExportedCall& call = *model.exported;
  const std::vector<ValueInfo>& inputs = model.info.inputs;
  const size_t count = call.arguments.size();
  if (positional.size() > count) fail_count(inputs, count, positional.size());
  if (positional.size() > call.positional_count) check_keywords_differ(model);
  for (const auto& [name, value] : keywords) {
    const auto found = std::ranges::find(call.argument_names, name);
    TAPER_CHECK(found != call.argument_names.end(), "there is no input named \"", name, "\"");
    TAPER_CHECK(found - call.argument_names.begin() >= std::ssize(positional), "input \"", name,
                "\" is given twice");
  }
  std::vector<IValue> flat;
  for (size_t i = 0; i < count; ++i) {
    const auto keyword =
        i < positional.size() ? keywords.end() : keywords.find(call.argument_names[i]);
    if (i >= positional.size() && keyword == keywords.end()) {
      // An argument that was fixed at export may be left out, as Python's defaults are.
      for (const ValueInfo& input :
           ArrayRef<ValueInfo>(inputs).slice(flat.size(), call.arguments[i].leaf_count())) {
        if (!input.constant) fail_count(inputs, count, positional.size() + keywords.size());
        flat.push_back(*input.constant);
      }
      continue;
    }
    try {
      call.arguments[i].flatten(i < positional.size() ? positional[i] : keyword->second, flat);
    } catch (const Error& error) {
      fail("argument ", i + 1, " of ", count, ": ", error.what());
    }
  }
  return flat;
}

PreparedInputs::PreparedInputs(const formats::Model& model, const std::vector<IValue>& given)
    : given_(given) {
  const std::vector<ValueInfo>& expected = model.info.inputs;
  if (given.size() != expected.size()) fill_in_constants(expected);
  for (size_t i = 0; i < expected.size(); ++i) {
    const bool wants_number = !expected[i].has_shape && values()[i].isTensor();
    if (wants_number && values()[i].toTensor().dim() == 0)
      replace(i, values()[i].toTensor().item());
    TAPER_CHECK(suits(expected[i], values()[i]), "input \"", expected[i].name, "\": expected ",
                describe(expected[i]), ", got ", describe(values()[i]));
    if (!expected[i].has_shape) continue;
    const Dims& traced = model.exported->input_strides[i];
    const IntArrayRef sizes = values()[i].toTensor().sizes();
    if (sizes == expected[i].example_sizes) {
      match_strides(i, traced);
    } else {
      match_strides(i, ordered_strides(sizes, dimension_order(expected[i].example_sizes, traced)));
    }
  }
}

void PreparedInputs::replace(size_t index, IValue value) {
  if (changed_.empty()) changed_ = given_;
  changed_[index] = std::move(value);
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
      overlaps_itself(sizes, strides) ? dense_strides_like(sizes, strides) : Dims(strides);
  if (same_layout(sizes, tensor.strides(), target)) return;
  const Tensor copy = new_tensor(sizes, target, tensor.options());
  copy_elements(tensor, copy);
  stand_ins_.push_back(
      {tensor, copy, copy.impl().storage->writes(), tensor.impl().storage->writes()});
  replace(index, copy);
}

void PreparedInputs::write_back() const {
  for (const auto& [original, copy, copy_writes, original_writes] : stand_ins_) {
    const bool is_written = copy.impl().storage->writes() != copy_writes;
    const auto overlaps = [&, &given = original](const IValue& other) {
      return other.isTensor() && may_overlap(other.toTensor(), given);
    };
    TAPER_CHECK((!is_written && original.impl().storage->writes() == original_writes) ||
                    std::ranges::count_if(given_, overlaps) < 2,
                "the model writes to an input that shares memory with another; pass a clone of it");
    if (!is_written) continue;
    TAPER_CHECK(!overlaps_itself(original),
                "the model writes to an input whose elements share memory (", original,
                " with strides ", original.strides(), "); pass a clone of it");
    copy_elements(copy, original);
  }
}

}  // namespace taper::frontend
