// The builtins that belong to no type, and the table of all.
#include <cstdio>
#include <unordered_map>

#include "core/primitive.h"
#include "core/python_text.h"
#include "core/storage.h"
#include "ops/op.h"
#include "program/builtins/builtins.h"
#include "program/trial.h"
#include "taper/ops/random.h"

namespace taper::program {
namespace {

bool is_same(const IValue& a, const IValue& b) {
  const void* identity = ivalue::identity_of(a);
  return identity != nullptr ? identity == ivalue::identity_of(b) : ivalue::are_equal(a, b);
}

// An undefined tensor counts as None.
IValue or_none(const IValue& value) {
  return value.isTensor() && !value.toTensor().defined() ? IValue() : value;
}

Outcome compare(Arguments a, bool equal) {
  if (a[0].isTensor() || a[1].isTensor()) return std::nullopt;
  return ivalue::are_equal(a[0], a[1]) == equal;
}

Outcome raise(Arguments a) {
  const std::string type = a.size() > 1 && a[1].isString() ? a[1].toStringRef() : "";
  fail(type.substr(type.rfind('.') + 1), type.empty() ? "" : ": ", python_text(a[0]));
}

Outcome print(Arguments a) {
  if (is_recording()) throw ValueNeeded();
  Trial::before_effect();
  std::string line;
  for (const IValue& value : a) line += str(&value == a.begin() ? "" : " ", python_text(value));
  std::puts(printable(line).c_str());
  return none();
}

Outcome set_seed(Arguments a) {
  if (is_recording()) throw ValueNeeded();
  Trial::before_effect();
  manual_seed(a[0].toInt());
  return none();
}

// A call that does not record, as no plan may, is in inference mode throughout.
Outcome set_grad_enabled(Arguments a) {
  if (!InferenceMode::is_enabled()) GradMode::set_enabled(a[0].toBool());
  return none();
}

Outcome assert_scalar(Arguments a) {
  TAPER_CHECK(a[0].toScalar().toBool(), python_text(a[1]));
  return none();
}

Outcome first(Arguments a) { return a[0]; }
Outcome nothing(Arguments /*arguments*/) { return none(); }
Outcome yes(Arguments /*arguments*/) { return true; }
Outcome no(Arguments /*arguments*/) { return false; }

using A = Arguments;

constexpr BuiltinRow kRows[]{
    {"prim::ListConstruct", 0, kAnyCount, [](A a) -> Outcome { return a.vec(); }},
    {"prim::TupleConstruct", 0, kAnyCount,
     [](A a) -> Outcome { return ivalue::Tuple::create(a.vec()); }},
    {"prim::DictConstruct", 0, kAnyCount,
     [](A a) -> Outcome { return ivalue::with_parts(detail::new_dict(), a.vec()); }},
    {"aten::__is__", 2, 2, [](A a) -> Outcome { return is_same(or_none(a[0]), or_none(a[1])); }},
    {"aten::__isnot__", 2, 2,
     [](A a) -> Outcome { return !is_same(or_none(a[0]), or_none(a[1])); }},
    {"aten::eq", 2, 2, [](A a) { return compare(a, true); }},
    {"aten::ne", 2, 2, [](A a) { return compare(a, false); }},
    {"aten::sym_ite", 3, 3, [](A a) -> Outcome { return a[a[0].toBool() ? 1 : 2]; }},
    {"prim::RaiseException", 1, 2, raise},
    {"prim::Print", 0, kAnyCount, print},
    {"aten::_assert_scalar", 2, 2, assert_scalar},
    {"prim::unchecked_unwrap_optional", 1, 1, first},
    {"aten::_unwrap_optional", 1, 1, first},
    // `fork` and `awaitable` run their function at once.
    {"aten::wait", 1, 1, first},
    {"prim::awaitable_wait", 1, 1, first},
    {"prim::awaitable_nowait", 1, 1, first},
    {"aten::manual_seed", 1, 1, set_seed},
    {"aten::warn", 1, kAnyCount, nothing},
    {"profiler::_record_function_enter", 1, 2, first},
    {"profiler::_record_function_enter_new", 1, 2, first},
    {"profiler::_record_function_exit", 1, 1, nothing},
    {"profiler::_call_end_callbacks_on_jit_fut", 2, 2, [](A a) -> Outcome { return a[1]; }},
    {"aten::sym_constrain_range", 1, 3, nothing},
    {"aten::sym_constrain_range_for_size", 1, 3, nothing},
    {"aten::is_grad_enabled", 0, 0, [](A /*none*/) -> Outcome { return GradMode::is_enabled(); }},
    {"aten::set_grad_enabled", 1, 1, set_grad_enabled},
    {"aten::is_scripting", 0, 0, yes},
    {"aten::_get_tracing_state", 0, 0, no},
    {"aten::has_torch_function", 0, kAnyCount, no},
    {"aten::get_autocast_dtype", 1, 1, [](A /*arguments*/) -> Outcome { return kBFloat16; }},
    {"aten::is_autocast_enabled", 0, 1, no},
    {"aten::is_autocast_cpu_enabled", 0, 0, no},
};

}  // namespace

std::span<const BuiltinRow> language_builtins() { return built<kRows>(); }

bool is_in_every_build(std::string_view name) {
  return find_builtin(name) != nullptr && !is_optional_builtin(name) &&
         find_overloads(name).empty() && !is_left_out(name);
}

std::function<Outcome(Arguments)> find_builtin(std::string_view name) {
  static const auto index = [] {
    std::unordered_map<std::string_view, std::vector<BuiltinRow>> rows;
    for (const auto family :
         {number_builtins, list_builtins, dict_builtins, string_builtins, character_builtins,
          conversion_builtins, tensor_builtins, nested_builtins, language_builtins}) {
      for (const BuiltinRow& row : family()) rows[row.name].push_back(row);
    }
    return rows;
  }();
  const auto found = index.find(name);
  if (found == index.end()) return nullptr;
  return [&rows = found->second](Arguments arguments) -> Outcome {
    for (const BuiltinRow& row : rows) {
      if (arguments.size() < row.least || arguments.size() > row.most) continue;
      if (Outcome outcome = row.function(arguments)) return outcome;
    }
    return std::nullopt;
  };
}

}  // namespace taper::program
