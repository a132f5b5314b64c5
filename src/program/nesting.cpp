#include "program/nesting.h"

#include "core/check.h"
#include "core/containers.h"
#include "core/python_text.h"

namespace taper::program {
namespace {

IValue take_leaves(const Nesting& nesting, IValue*& next) {
  if (nesting.kind == Nesting::Kind::kLeaf) return std::move(*next++);
  std::vector<IValue> elements;
  elements.reserve(nesting.children.size());
  for (const Nesting& child : nesting.children) elements.push_back(take_leaves(child, next));
  if (nesting.kind == Nesting::Kind::kList) return elements;
  if (nesting.kind == Nesting::Kind::kTuple) return ivalue::Tuple::create(std::move(elements));
  const Dict<IValue, IValue> dict;
  for (size_t i = 0; i < elements.size(); ++i) dict.insert(nesting.keys[i], elements[i]);
  return dict;
}

}  // namespace

size_t Nesting::leaf_count() const {
  size_t count = kind == Kind::kLeaf ? 1 : 0;
  for (const Nesting& child : children) count += child.leaf_count();
  return count;
}

void Nesting::flatten(const IValue& value, std::vector<IValue>& leaves) const {
  if (kind == Kind::kLeaf) {
    leaves.push_back(value);
    return;
  }
  if (kind == Kind::kDict) {
    TAPER_CHECK(value.isGenericDict() && value.toGenericDict().size() == keys.size(),
                "expected a dict with the keys ", python_text(keys, true), ", got ",
                python_text(value, true));
    for (size_t i = 0; i < keys.size(); ++i)
      children[i].flatten(detail::dict_at(value, keys[i]), leaves);
    return;
  }
  const ArrayRef<IValue> elements = ivalue::elements_of(value);
  TAPER_CHECK(elements.size() == children.size(), "expected a tuple or list of ", children.size(),
              ", got one of ", elements.size());
  for (size_t i = 0; i < children.size(); ++i) children[i].flatten(elements[i], leaves);
}

IValue Nesting::unflatten(std::vector<IValue> leaves) const {
  IValue* next = leaves.data();
  return take_leaves(*this, next);
}

}  // namespace taper::program
