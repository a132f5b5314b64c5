#include "program/type.h"

#include <algorithm>

#include "core/check.h"
#include "core/containers.h"
#include "core/listing.h"
#include "core/python_text.h"
#include "core/tensor_impl.h"

namespace taper::program {
namespace {

bool is_choice(const Type& type) { return type.name == "Optional" || type.name == "Union"; }

bool is_complex_number(const Tensor& tensor) { return tensor.defined() && tensor.impl().is_number; }

bool has_kind(std::string_view name, const IValue& value) {
  if (name == "Tensor") return value.isTensor() && value.toTensor().defined();
  if (name == "complex") return value.isTensor() && is_complex_number(value.toTensor());
  if (name == "int") return value.isInt();
  if (name == "float") return value.isDouble();
  if (name == "bool") return value.isBool();
  if (name == "number") return value.isScalar();
  if (name == "str") return value.isString();
  if (name == "Device") return value.isDevice();
  if (name == "NoneType" || name == "None") return value.isNone();
  if (name == "List" || name == "list") return value.isList();
  if (name == "Tuple" || name == "tuple") return value.isTuple();
  if (name == "Dict" || name == "dict") return value.isGenericDict();
  return name == "Any" || (value.isObject() && value.toObject()->type->name == name);
}

// Of every `step`-th value from `first` on.
Type common_type(ArrayRef<IValue> values, size_t first, size_t step, Type if_none, int depth) {
  std::optional<Type> common;
  bool is_optional = false;
  for (size_t i = first; i < values.size(); i += step) {
    is_optional = is_optional || values[i].isNone();
    if (values[i].isNone() || (common && common->includes(values[i]))) continue;
    // An empty list suits any type of list, so a later value may know better.
    Type own = Type::of(values[i], depth);
    for (size_t earlier = first; earlier < i; earlier += step) {
      if (!values[earlier].isNone() && !own.includes(values[earlier])) return {};
    }
    common = std::move(own);
  }
  Type type = std::move(common).value_or(std::move(if_none));
  return is_optional ? Type{"Optional", {std::move(type)}} : type;
}

bool has_length(const Type& type, size_t count) {
  return type.name != "Tuple" || count == type.arguments.size();
}

std::optional<IValue> adopt_number(std::string_view name, const IValue& value) {
  const bool is_wanted = name == "int" || name == "float" || name == "bool" || name == "number";
  if (!is_wanted) return std::nullopt;
  if (value.isTensor() && value.toTensor().defined() && value.toTensor().dim() == 0)
    return adopt_number(name, value.toTensor().item());
  if (has_kind(name, value)) return value;
  if (!value.isInt() && !value.isBool()) return std::nullopt;
  const int64_t whole = value.toScalar().toLong();
  if (name == "float") return static_cast<double>(whole);
  if (name == "int") return whole;
  return whole == 0 || whole == 1 ? std::optional<IValue>(whole == 1) : std::nullopt;
}

std::optional<IValue> adopt_parts(const Type& type, const IValue& value) {
  const bool is_sequence = value.isList() || value.isTuple();
  const bool fits = type.name == "Dict"
                        ? value.isGenericDict()
                        : (type.name == "List" || type.name == "Tuple") && is_sequence;
  if (!fits || type.arguments.empty()) return std::nullopt;
  std::vector<IValue> parts;
  for (const IValue& part : ivalue::parts_of(value).value_or(ArrayRef<IValue>())) {
    std::optional<IValue> adopted = type.part(parts.size()).adopt(part);
    if (!adopted) return std::nullopt;
    parts.push_back(std::move(*adopted));
  }
  if (!has_length(type, parts.size())) return std::nullopt;
  if (!is_sequence) return ivalue::with_parts(value, std::move(parts));
  return type.name == "List" ? IValue(std::move(parts)) : ivalue::Tuple::create(std::move(parts));
}

}  // namespace

Type Type::of(const IValue& value, int depth) {
  TAPER_CHECK(depth < ivalue::kMostNesting, "a value holds itself, or is nested ", depth, " deep");
  if (value.isObject()) return {value.toObject()->type->name};
  for (const char* name : {"complex", "int", "float", "bool", "str", "Device", "NoneType"}) {
    if (has_kind(name, value)) return {name};
  }
  if (value.isTensor()) return {"Tensor"};
  auto parts = ivalue::parts_of(value);
  if (!parts) return {};
  if (parts->empty() && !value.isTuple()) {
    parts = value.isList() ? value.list_data().examples : value.dict_data().examples;
  }
  if (value.isList()) return {"List", {common_type(*parts, 0, 1, {"Tensor"}, depth + 1)}};
  if (value.isGenericDict()) {
    return {"Dict",
            {common_type(*parts, 0, 2, {"str"}, depth + 1),
             common_type(*parts, 1, 2, {"Tensor"}, depth + 1)}};
  }
  Type tuple{"Tuple"};
  for (const IValue& part : *parts) tuple.arguments.push_back(of(part, depth + 1));
  return tuple;
}

const Type& Type::part(size_t index) const {
  static const Type any;
  return arguments.empty() ? any : arguments[index % arguments.size()];
}

std::string Type::annotation() const {
  if (!alias.empty()) return alias;
  if (arguments.empty()) return name == "Tuple" ? "Tuple[()]" : name;
  std::string list;
  for (const Type& argument : arguments) append_listed(list, argument.annotation());
  return str(name, "[", list, "]");
}

std::string Type::text() const {
  std::string list;
  for (const Type& argument : arguments) append_listed(list, argument.text());
  return arguments.empty() ? name : str(name, "[", list, "]");
}

bool Type::includes(const IValue& value) const {
  if (is_choice(*this)) {
    return (name == "Optional" && value.isNone()) ||
           std::ranges::any_of(arguments, [&](const Type& type) { return type.includes(value); });
  }
  if (!has_kind(name, value)) return false;
  const auto parts = ivalue::parts_of(value);
  if (arguments.empty() || !parts) return true;
  for (size_t i = 0; i < parts->size(); ++i) {
    if (!part(i).includes((*parts)[i])) return false;
  }
  return has_length(*this, parts->size());
}

std::optional<IValue> Type::adopt(const IValue& value) const {
  if (includes(value)) return value;
  if (auto number = adopt_number(name, value)) return number;
  if (name == "Device" && value.isString()) return Device(value.toStringRef());
  for (const IValue& member : members) {
    if (ivalue::are_equal(member.toObject()->elements.back(), value)) return member;
  }
  if (!is_choice(*this)) return adopt_parts(*this, value);
  for (const Type& type : arguments) {
    if (auto adopted = type.adopt(value)) return adopted;
  }
  return std::nullopt;
}

IValue Type::require(const IValue& value, const char* role, std::string_view value_name) const {
  constexpr size_t kLongestQuote = 200;
  std::optional<IValue> adopted = adopt(value);
  TAPER_CHECK(adopted, role, " \"", printable(value_name), "\": expected ", printable(text()),
              ", got ", printable(python_text(value, true).substr(0, kLongestQuote)));
  return std::move(*adopted);
}

}  // namespace taper::program
