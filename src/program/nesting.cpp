#include "program/nesting.h"

#include "core/check.h"

namespace taper::program {
namespace {

IValue take_leaves(const Nesting& nesting, IValue*& next) {
  if (nesting.kind == Nesting::Kind::kLeaf) return std::move(*next++);
  std::vector<IValue> elements;
  elements.reserve(nesting.children.size());
  for (const Nesting& child : nesting.children) elements.push_back(take_leaves(child, next));
  if (nesting.kind == Nesting::Kind::kList) return elements;
  return ivalue::Tuple::create(std::move(elements));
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
  const ArrayRef<IValue> elements = elements_of(value);
  TAPER_CHECK(elements.size() == children.size(), "expected a tuple or list of ", children.size(),
              ", got one of ", elements.size());
  for (size_t i = 0; i < children.size(); ++i) children[i].flatten(elements[i], leaves);
}

IValue Nesting::unflatten(std::vector<IValue> leaves) const {
  IValue* next = leaves.data();
  return take_leaves(*this, next);
}

ArrayRef<IValue> elements_of(const IValue& sequence) {
  if (sequence.isTuple()) return sequence.toTupleRef().elements();
  TAPER_CHECK(sequence.isList(), "expected a tuple or list, got ", sequence.tagKind());
  return sequence.toListRef();
}

}  // namespace taper::program
