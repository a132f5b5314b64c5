#include "program/callee.h"

#include <algorithm>
#include <array>
#include <map>

#include "core/check.h"
#include "core/listing.h"
#include "core/tensor_impl.h"
#include "program/builtins/builtins.h"
#include "program/trial.h"
#include "program/users_ops.h"
#include "taper/library.h"
#include "taper/ops/metadata.h"

namespace taper {
namespace program {
namespace {

bool accepts(ArgumentType type, const IValue& value, bool lenient);

// A weight that the model writes is its state, which no plan may take as a constant.
void note_write(const Tensor& tensor) {
  Trial::before_write(*tensor.impl().storage);
  if (tensor.impl().storage->belongs_to_model()) tensor.impl().storage->expose();
}

bool is_list_of(ArgumentType element_type, const IValue& value, bool lenient = false) {
  return value.isList() && std::ranges::all_of(value.toListRef(), [&](const IValue& element) {
           return accepts(element_type, element, lenient);
         });
}

// Leniently, a number stands for a tensor or for a list, and a bool for an integer in a list.
bool accepts(ArgumentType type, const IValue& value, bool lenient) {
  using enum ArgumentKind;
  if (value.isNone()) return type.optional || type.kind == kAny;
  switch (type.kind) {
    case kTensor: return value.isTensor();
    case kTensorOrScalar: return value.isTensor() || (lenient && value.isScalar());
    case kScalar:
    case kFloat: return value.isScalar();
    case kInt:
    case kDtype:
    case kLayout:
    case kMemoryFormat: return value.isInt();
    case kBool: return value.isBool();
    case kString: return value.isString();
    case kDevice: return value.isDevice();
    case kIntList:
      return is_list_of({kInt}, value) ||
             (lenient && (value.isInt() || is_list_of({kBool}, value)));
    case kFloatList: return is_list_of({kFloat}, value);
    case kTensorList: return is_list_of({kTensor}, value);
    case kOptionalTensorList: return is_list_of({kTensor, true}, value);
    case kAny: return true;
    case kOptions: break;
  }
  return false;
}

const char* kind_name(ArgumentKind kind) {
  using enum ArgumentKind;
  switch (kind) {
    case kTensor: return "a tensor";
    case kTensorOrScalar: return "a tensor or a number";
    case kScalar:
    case kFloat: return "a number";
    case kInt: return "an integer";
    case kDtype: return "a dtype";
    case kLayout: return "a layout";
    case kMemoryFormat: return "a memory format";
    case kBool: return "a bool";
    case kString: return "a string";
    case kDevice: return "a device";
    case kIntList: return "a list of integers";
    case kFloatList: return "a list of numbers";
    case kTensorList:
    case kOptionalTensorList: return "a list of tensors";
    case kAny:
    case kOptions: break;
  }
  return "any value";
}

std::string describe_kind(const IValue& value) {
  if (!value.isList() || value.toListRef().empty()) return value.tagKind();
  return str("List of ", value.toListRef().front().tagKind());
}

// PyTorch's names for the tensors that `out=` gives to an op, in the order of its results.
constexpr std::array<std::string_view, 3> kOutNames[]{{"out"},
                                                      {"values", "indices"},
                                                      {"max", "max_values"},
                                                      {"min", "min_indices"},
                                                      {"min", "max"},
                                                      {"out", "indices"},
                                                      {"mantissa", "exponent"},
                                                      {"sign", "logabsdet"},
                                                      {"eigenvalues", "eigenvectors"},
                                                      {"eigvals", "eigvecs"},
                                                      {"L", "info"},
                                                      {"inverse", "info"},
                                                      {"result", "info"},
                                                      {"Q", "R"},
                                                      {"U", "S", "V"},
                                                      {"U", "S", "Vh"}};

// Takes the arguments that the op does not list, by name, and gives them in the order of results.
std::vector<size_t> out_arguments(const std::map<std::string_view, size_t>& unlisted) {
  if (unlisted.empty()) return {};
  for (const auto& names : kOutNames) {
    std::vector<size_t> found;
    for (const std::string_view name : names) {
      if (unlisted.contains(name)) found.push_back(unlisted.at(name));
    }
    const size_t count = names.size() - std::ranges::count(names, "");
    if (found.size() == count && unlisted.size() == count) return found;
  }
  fail("it has no argument \"", unlisted.begin()->first, "\"");
}

Tensor write_out(const Tensor& result, const Tensor& out) {
  TAPER_CHECK(canCast(result.dtype(), out.dtype()), "expected a result that ", out,
              " can take, got ", result);
  note_write(out);
  return resize_(out, result.sizes()).copy_(result);
}

std::vector<const Op*> ops_named(std::string_view name) {
  constexpr std::string_view kDefault = ".default";
  if (name.find('.') == std::string_view::npos) return find_overloads(name);
  if (name.ends_with(kDefault)) name.remove_suffix(kDefault.size());
  const Op* op = find_op(name);
  return op != nullptr ? std::vector{op} : std::vector<const Op*>();
}

}  // namespace

Callee::Callee(std::string_view name, size_t positional, ArrayRef<std::string_view> keywords)
    : Callee(ops_named(name), positional, keywords) {
  builtin_ = find_builtin(name);
  if (is_left_out(name)) problem_ = "this build's op list left it out; use the list of `taper ops`";
}

Callee::Callee(const std::vector<const Op*>& ops, size_t positional,
               ArrayRef<std::string_view> keywords) {
  for (const Op* op : ops) {
    try {
      overloads_.push_back(bind(*op, positional, keywords));
    } catch (const Error& error) {
      if (ops.size() == 1) problem_ = error.what();
    }
  }
}

bool Callee::exists(std::string_view name) {
  return find_builtin(name) != nullptr || !ops_named(name).empty();
}

Callee::Overload Callee::bind(const Op& op, size_t positional,
                              ArrayRef<std::string_view> keywords) {
  Overload overload{&op, parameters_of(op)};
  const std::vector<Parameter>& parameters = overload.parameters;
  const size_t most = std::ranges::count(parameters, false, &Parameter::keyword_only);
  TAPER_CHECK(positional <= most, "expected at most ", most, " positional arguments, got ",
              positional);
  for (size_t i = 0; i < parameters.size(); ++i)
    overload.sources.push_back(i < positional ? i : kAbsent);
  std::map<std::string_view, size_t> unlisted;
  for (size_t i = 0; i < keywords.size(); ++i) {
    const auto found = std::ranges::find(parameters, keywords[i], &Parameter::name);
    size_t& source = found != parameters.end()
                         ? overload.sources[found - parameters.begin()]
                         : unlisted.try_emplace(keywords[i], kAbsent).first->second;
    TAPER_CHECK(source == kAbsent, "argument \"", keywords[i], "\" is given twice");
    source = positional + i;
  }
  overload.outs = out_arguments(unlisted);
  for (size_t i = 0; i < parameters.size(); ++i) {
    TAPER_CHECK(overload.sources[i] != kAbsent || parameters[i].default_value, "argument \"",
                parameters[i].name, "\" is missing");
  }
  return overload;
}

const Parameter* Callee::first_mismatch(const Overload& overload, ArrayRef<IValue> arguments,
                                        bool lenient) {
  for (size_t i = 0; i < overload.sources.size(); ++i) {
    const size_t source = overload.sources[i];
    if (source != kAbsent && !accepts(overload.parameters[i].type, arguments[source], lenient)) {
      return &overload.parameters[i];
    }
  }
  return nullptr;
}

const Callee::Overload& Callee::choose(ArrayRef<IValue> arguments) const {
  for (const bool lenient : {false, true}) {
    for (const Overload& overload : overloads_) {
      if (first_mismatch(overload, arguments, lenient) == nullptr) return overload;
    }
  }
  if (overloads_.size() == 1) {
    const Overload& only = overloads_.front();
    const Parameter& wrong = *first_mismatch(only, arguments, /*lenient=*/true);
    fail("argument \"", wrong.name, "\": expected ", kind_name(wrong.type.kind), ", got ",
         describe_kind(arguments[only.sources[&wrong - only.parameters.data()]]));
  }
  TAPER_CHECK(problem_.empty(), problem_);
  std::string kinds;
  for (const IValue& argument : arguments) append_listed(kinds, describe_kind(argument));
  fail("this build of taper has no such op for (", kinds, ")");
}

void Callee::check(ArrayRef<IValue> examples) const {
  if (!builtin_) choose(examples);
}

IValue Callee::call(ArrayRef<IValue> arguments) const {
  if (builtin_) {
    if (std::optional<IValue> result = builtin_(arguments)) return std::move(*result);
  }
  const Overload& overload = choose(arguments);
  std::vector<IValue> bound;
  bound.reserve(overload.sources.size());
  for (const Parameter& parameter : overload.parameters) {
    const size_t source = overload.sources[bound.size()];
    const IValue& value =
        bound.emplace_back(source == kAbsent ? *parameter.default_value : arguments[source]);
    if (parameter.written && value.isTensor()) note_write(value.toTensor());
  }
  const Op& op = *overload.op;
  IValue result = op.call != nullptr ? op.call(bound.data()) : call_users_op(op, bound);
  if (overload.outs.empty()) return result;
  const auto results = result.isTuple() ? ivalue::elements_of(result) : ArrayRef<IValue>(result);
  TAPER_CHECK(results.size() == overload.outs.size(), "expected ", results.size(),
              " tensors for out=, got ", overload.outs.size());
  std::vector<IValue> outs;
  outs.reserve(results.size());
  for (const size_t source : overload.outs)
    outs.emplace_back(write_out(results[outs.size()].toTensor(), arguments[source].toTensor()));
  return result.isTuple() ? ivalue::Tuple::create(std::move(outs)) : outs[0];
}

}  // namespace program

IValue call_op(const std::string& name, const std::vector<IValue>& arguments,
               const Kwargs& keywords) try {
  TAPER_CHECK(program::Callee::exists(name), "this build of taper has no such op");
  std::vector<IValue> values = arguments;
  std::vector<std::string_view> names;
  for (const auto& [keyword, value] : keywords) {
    names.push_back(keyword);
    values.push_back(value);
  }
  return program::Callee(name, arguments.size(), names).call(values);
} catch (const Error& error) {
  error.rethrow_with(str(printable(name), ": ", error.what()));
  __builtin_unreachable();  // g++ ignores [[noreturn]] on a virtual call
}

}  // namespace taper
