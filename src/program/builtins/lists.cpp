// Python's lists and tuples.
#include <algorithm>

#include "program/builtins/builtins.h"
#include "program/trial.h"
#include "taper/library.h"

namespace taper::program {
namespace {

using A = Arguments;
using Elements = std::vector<IValue>;

// Far above any real list, and low enough to refuse a damaged count before memory runs out.
constexpr int64_t kMostRepeatedElements = int64_t{1} << 28;

// Declines unless the first argument is a list or a tuple.
template <IValue (*Function)(A, A)>
Outcome reading(A a) {
  if (!a[0].isList() && !a[0].isTuple()) return std::nullopt;
  return Function(ivalue::elements_of(a[0]), a);
}

// Declines unless the first argument is a list.
template <IValue (*Function)(Elements&, A)>
Outcome changing(A a) {
  if (!a[0].isList()) return std::nullopt;
  ivalue::ListData& list = a[0].list_data();
  Trial::note_change(list, list.changes);
  return Function(list.elements, a);
}

bool is_true(const IValue& value) {
  if (value.isString()) return !value.toStringRef().empty();
  return (value.isTensor() ? value.toTensor().item() : value.toScalar()).toBool();
}

// Tensors are compared by their one element.
bool is_equal(const IValue& a, const IValue& b) {
  return a.isTensor() && b.isTensor() ? is_true(a.toTensor() == b.toTensor())
                                      : ivalue::are_equal(a, b);
}

auto equal_to(const IValue& wanted) {
  return [&](const IValue& element) { return is_equal(element, wanted); };
}

template <bool Equal>
Outcome compare(A a) {
  if (!a[0].isList() || !a[1].isList()) return std::nullopt;
  return std::ranges::equal(a[0].toListRef(), a[1].toListRef(), is_equal) == Equal;
}

IValue length(A list, A /*arguments*/) { return std::ssize(list); }
IValue copy(A list, A /*arguments*/) { return list.vec(); }
IValue get(A list, A a) { return list[wrap_index(a[1], list.size())]; }
IValue contains(A list, A a) { return std::ranges::any_of(list, equal_to(a[1])); }
IValue count(A list, A a) { return std::ranges::count_if(list, equal_to(a[1])); }

IValue position(A list, A a) {
  const auto* found = std::ranges::find_if(list, equal_to(a[1]));
  TAPER_CHECK(found != list.end(), "the value is not in the list");
  return found - list.begin();
}

IValue slice(A list, A a) {
  Elements taken;
  for (const size_t index : slice_positions(a, list.size())) taken.push_back(list[index]);
  return ivalue::with_parts(a[0], std::move(taken));
}

IValue join(A list, A a) {
  Elements joined = list.vec();
  std::ranges::copy(ivalue::elements_of(a[1]), std::back_inserter(joined));
  return ivalue::with_parts(a[0], std::move(joined));
}

IValue repeat(A list, A a) {
  Elements repeated;
  if (list.empty()) return repeated;
  TAPER_CHECK(a[1].toInt() <= kMostRepeatedElements / std::ssize(list),
              "a list cannot be repeated ", a[1].toInt(), " times");
  for (int64_t i = 0; i < a[1].toInt(); ++i)
    repeated.insert(repeated.end(), list.begin(), list.end());
  return repeated;
}

IValue sum(A list, A /*arguments*/) {
  const auto add = find_builtin("aten::add");
  IValue total = 0;
  for (const IValue& element : list) total = *add({total, element.toScalar()});
  return total;
}

IValue any(A list, A /*arguments*/) { return std::ranges::any_of(list, is_true); }
IValue all(A list, A /*arguments*/) { return std::ranges::all_of(list, is_true); }

bool is_less(const IValue& a, const IValue& b) {
  if (a.isString()) return a.toStringRef() < b.toStringRef();
  if (a.isTensor())
    return is_true(b.isTensor() ? a.toTensor() < b.toTensor() : a.toTensor() < b.toScalar());
  if (a.isTuple() || a.isList()) {
    return std::ranges::lexicographical_compare(ivalue::elements_of(a), ivalue::elements_of(b),
                                                is_less);
  }
  return a.isInt() ? a.toInt() < b.toInt() : a.toScalar().toDouble() < b.toScalar().toDouble();
}

template <bool Largest>
IValue extreme(A list, A a) {
  return (Largest ? is_less(a[0], a[1]) : is_less(a[1], a[0])) ? a[1].toListRef() : list;
}

IValue sort(Elements& list, A a) {
  const bool reverse = a.size() > 1 && a[1].toBool();
  std::ranges::stable_sort(list, [&](const IValue& x, const IValue& y) {
    return reverse ? is_less(y, x) : is_less(x, y);
  });
  return {};
}

IValue sorted(A list, A a) {
  Elements elements = list.vec();
  sort(elements, a);
  return elements;
}

IValue append(Elements& list, A a) {
  list.push_back(a[1]);
  return a[0];
}

IValue extend(Elements& list, A a) {
  const Elements added = a[1].toListRef().vec();
  list.insert(list.end(), added.begin(), added.end());
  return a[0];
}

IValue repeat_in_place(Elements& list, A a) {
  list = repeat(list, a).toListRef().vec();
  return a[0];
}

IValue set(Elements& list, A a) {
  list[wrap_index(a[1], list.size())] = a[2];
  return a[0];
}

IValue insert(Elements& list, A a) {
  const int64_t size = std::ssize(list);
  const int64_t index = std::clamp(a[1].toInt(), -size, size);
  list.insert(list.begin() + (index < 0 ? index + size : index), a[2]);
  return {};
}

IValue pop(Elements& list, A a) {
  const auto at =
      list.begin() + std::ptrdiff_t(wrap_index(a.size() > 1 ? a[1] : IValue(-1), list.size()));
  IValue element = std::move(*at);
  list.erase(at);
  return element;
}

IValue remove(Elements& list, A a) { return pop(list, {a[0], position(list, a)}); }

IValue clear(Elements& list, A /*arguments*/) {
  list.clear();
  return {};
}

IValue reverse(Elements& list, A /*arguments*/) {
  std::ranges::reverse(list);
  return {};
}

constexpr BuiltinRow kRows[]{
    {"aten::len", 1, 1, reading<length>},
    {"aten::__getitem__", 2, 2, reading<get>},
    {"aten::__contains__", 2, 2, reading<contains>},
    {"aten::count", 2, 2, reading<count>},
    {"aten::index", 2, 2, reading<position>},
    {"aten::slice", 1, 4, reading<slice>},
    {"aten::Size", 1, 1, reading<copy>},
    {"aten::list", 1, 1, reading<copy>},
    {"aten::copy", 1, 1, reading<copy>},
    {"aten::list_with_default", 2, 2, reading<copy>},
    {"aten::add", 2, 2, reading<join>},
    {"aten::mul", 2, 2, reading<repeat>},
    {"aten::mul", 2, 2, [](A a) { return reading<repeat>({a[1], a[0]}); }},
    {"aten::eq", 2, 2, compare<true>},
    {"aten::ne", 2, 2, compare<false>},
    {"prim::max", 2, 2, reading<extreme<true>>},
    {"prim::min", 2, 2, reading<extreme<false>>},
    {"aten::sum", 1, 1, reading<sum>},
    {"aten::any", 1, 1, reading<any>},
    {"aten::all", 1, 1, reading<all>},
    {"aten::sorted", 1, 1, reading<sorted>},
    {"aten::sort", 1, 2, changing<sort>},
    {"aten::append", 2, 2, changing<append>},
    {"aten::extend", 2, 2, changing<extend>},
    {"aten::add_", 2, 2, changing<extend>},
    {"aten::mul_", 2, 2, changing<repeat_in_place>},
    {"aten::_set_item", 3, 3, changing<set>},
    {"aten::insert", 3, 3, changing<insert>},
    {"aten::pop", 1, 2, changing<pop>},
    {"aten::Delete", 2, 2, changing<pop>},
    {"aten::remove", 2, 2, changing<remove>},
    {"aten::clear", 1, 1, changing<clear>},
    {"aten::reverse", 1, 1, changing<reverse>},
};

}  // namespace

std::span<const BuiltinRow> list_builtins() { return built<kRows>(); }

size_t wrap_index(const IValue& index, size_t size) {
  const auto count = static_cast<int64_t>(size);
  const int64_t value = index.toInt();
  TAPER_CHECK(value >= -count && value < count, "index ", value, " is out of range for ", size,
              " elements");
  return value < 0 ? value + count : value;
}

std::vector<size_t> slice_positions(Arguments arguments, size_t size) {
  const auto count = static_cast<int64_t>(size);
  const auto is_given = [&](size_t i) { return i < arguments.size() && !arguments[i].isNone(); };
  const int64_t step = is_given(3) ? std::clamp(arguments[3].toInt(), -count - 1, count + 1) : 1;
  TAPER_CHECK(step != 0, "expected a step other than 0");
  const int64_t low = step > 0 ? 0 : -1;
  const int64_t high = count + low;
  const auto bound = [&](size_t i, int64_t fallback) {
    if (!is_given(i)) return fallback;
    const int64_t value = arguments[i].toInt();
    return std::clamp(value < 0 ? value + count : value, low, high);
  };
  const int64_t end = bound(2, step > 0 ? high : low);
  std::vector<size_t> positions;
  for (int64_t i = bound(1, step > 0 ? low : high); step > 0 ? i < end : i > end; i += step) {
    positions.push_back(i);
  }
  return positions;
}

}  // namespace taper::program
