// Python's dicts.
#include "program/builtins/builtins.h"
#include "program/trial.h"

namespace taper::program {
namespace {

using A = Arguments;
using ivalue::DictData;

// Declines unless the first argument is a dict.
template <IValue (*Function)(DictData&, A), bool Changes = false>
Outcome on_dict(A a) {
  if (!a[0].isGenericDict()) return std::nullopt;
  DictData& dict = a[0].dict_data();
  if (Changes) Trial::note_change(dict, dict.changes);
  return Function(dict, a);
}

IValue length(DictData& dict, A /*arguments*/) { return std::ssize(dict.elements) / 2; }
IValue at(DictData& /*dict*/, A a) { return detail::dict_at(a[0], a[1]); }
IValue contains(DictData& dict, A a) { return dict.find(a[1]) != nullptr; }
IValue copy(DictData& dict, A a) { return ivalue::with_parts(a[0], dict.elements); }

IValue get(DictData& dict, A a) {
  if (const IValue* value = dict.find(a[1])) return *value;
  return a.size() > 2 ? a[2] : IValue();
}

enum class Listed : uint8_t { kKeys, kValues, kItems };

template <Listed What>
IValue list(DictData& dict, A /*arguments*/) {
  std::vector<IValue> listed;
  for (size_t i = 0; i < dict.elements.size(); i += 2) {
    listed.push_back(What == Listed::kItems
                         ? IValue(ivalue::Tuple::create(dict.elements[i], dict.elements[i + 1]))
                         : dict.elements[i + size_t{What == Listed::kValues}]);
  }
  return listed;
}

IValue set(DictData& dict, A a) {
  dict.set(a[1], a[2]);
  return {};
}

IValue set_default(DictData& dict, A a) {
  if (dict.find(a[1]) == nullptr) dict.set(a[1], a[2]);
  return at(dict, a);
}

IValue pop(DictData& dict, A a) {
  IValue value = a.size() > 2 ? get(dict, a) : at(dict, a);
  dict.erase(a[1]);
  return value;
}

// Unlike in Python, it takes the first item.
IValue pop_item(DictData& dict, A a) {
  TAPER_CHECK(!dict.elements.empty(), "expected a dict with an item, got an empty one");
  const IValue key = dict.elements[0];
  return std::tuple(key, pop(dict, {a[0], key}));
}

IValue update(DictData& dict, A a) {
  for (const auto& entry : a[1].toGenericDict()) dict.set(entry.key(), entry.value());
  return {};
}

IValue clear(DictData& dict, A /*arguments*/) {
  dict.clear();
  return {};
}

// From nothing, or from a list of pairs.
Outcome make(A a) {
  Dict<IValue, IValue> dict;
  for (const IValue& item : a.empty() ? A() : a[0].toListRef()) {
    const A pair = ivalue::elements_of(item);
    dict.insert_or_assign(pair.at(0), pair.at(1));
  }
  return dict;
}

constexpr BuiltinRow kRows[]{
    {"aten::len", 1, 1, on_dict<length>},
    {"aten::__getitem__", 2, 2, on_dict<at>},
    {"aten::__contains__", 2, 2, on_dict<contains>},
    {"aten::get", 2, 3, on_dict<get>},
    {"aten::keys", 1, 1, on_dict<list<Listed::kKeys>>},
    {"aten::values", 1, 1, on_dict<list<Listed::kValues>>},
    {"aten::items", 1, 1, on_dict<list<Listed::kItems>>},
    {"aten::copy", 1, 1, on_dict<copy>},
    {"aten::dict", 1, 1, on_dict<copy>},
    {"aten::dict", 0, 1, make},
    {"aten::_set_item", 3, 3, on_dict<set, true>},
    {"aten::setdefault", 3, 3, on_dict<set_default, true>},
    {"aten::pop", 2, 3, on_dict<pop, true>},
    {"aten::popitem", 1, 1, on_dict<pop_item, true>},
    {"aten::Delete", 2, 2, on_dict<pop, true>},
    {"aten::update", 2, 2, on_dict<update, true>},
    {"aten::clear", 1, 1, on_dict<clear, true>},
};

}  // namespace

std::span<const BuiltinRow> dict_builtins() { return built<kRows>(); }

}  // namespace taper::program
