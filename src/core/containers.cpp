#include "core/containers.h"

#include <algorithm>

#include "core/check.h"
#include "core/primitive.h"
#include "core/python_text.h"
#include "core/storage.h"

namespace taper {
namespace ivalue {
namespace {

bool are_equal(const IValue& a, const IValue& b, int depth) {
  TAPER_CHECK(depth < kMostNesting, "a value is nested more than ", kMostNesting, " deep");
  if (a.isScalar() && b.isScalar()) {
    const Scalar x = a.toScalar();
    const Scalar y = b.toScalar();
    return a.isDouble() || b.isDouble() ? x.toDouble() == y.toDouble() : x.toLong() == y.toLong();
  }
  if (a.isString() && b.isString()) return a.toStringRef() == b.toStringRef();
  if (a.isDevice() && b.isDevice()) return a.toDevice() == b.toDevice();
  const auto equal = [&](const IValue& x, const IValue& y) { return are_equal(x, y, depth + 1); };
  if ((a.isList() && b.isList()) || (a.isTuple() && b.isTuple())) {
    return std::ranges::equal(elements_of(a), elements_of(b), equal);
  }
  if (a.isGenericDict() && b.isGenericDict()) {
    const Dict<IValue, IValue> other = b.toGenericDict();
    for (const auto& entry : a.toGenericDict()) {
      if (!other.contains(entry.key()) || !equal(entry.value(), other.at(entry.key())))
        return false;
    }
    return a.toGenericDict().size() == other.size();
  }
  return (a.isNone() && b.isNone()) ||
         (identity_of(a) != nullptr && identity_of(a) == identity_of(b));
}

IValue deep_copy(const IValue& value, int depth) {
  if (value.isTensor() && value.toTensor().defined()) return value.toTensor().clone();
  const std::optional<ArrayRef<IValue>> parts = parts_of(value);
  if (!parts) return value;
  TAPER_CHECK(depth < kMostNesting, "a value is nested more than ", kMostNesting, " deep");
  std::vector<IValue> copies;
  for (const IValue& part : *parts) copies.push_back(deep_copy(part, depth + 1));
  return with_parts(value, std::move(copies));
}

}  // namespace

Container::Container() : is_scratch(is_recording()) {}

size_t DictData::Hash::operator()(const IValue& key) const {
  if (key.isString()) return std::hash<std::string>()(key.toStringRef());
  if (key.isScalar()) return std::hash<double>()(key.toScalar().toDouble());
  return key.isTensor() ? std::hash<const void*>()(identity_of(key)) : 0;
}

bool DictData::Equal::operator()(const IValue& a, const IValue& b) const { return are_equal(a, b); }

IValue* DictData::find(const IValue& key) {
  const auto found = positions_.find(key);
  return found == positions_.end() ? nullptr : &elements[found->second + 1];
}

void DictData::set(IValue key, IValue value) {
  if (IValue* present = find(key)) {
    *present = std::move(value);
    return;
  }
  positions_.emplace(key, elements.size());
  elements.push_back(std::move(key));
  elements.push_back(std::move(value));
}

void DictData::erase(const IValue& key) {
  const auto removed = positions_.extract(key);
  if (removed.empty()) return;
  const auto first = elements.begin() + static_cast<std::ptrdiff_t>(removed.mapped());
  elements.erase(first, first + 2);
  for (auto& [other, position] : positions_) position -= position > removed.mapped() ? 2 : 0;
}

void DictData::clear() {
  elements.clear();
  positions_.clear();
}

std::optional<size_t> ObjectType::find(std::string_view attribute) const {
  const auto found = std::ranges::find(attributes, attribute);
  return found == attributes.end() ? std::nullopt
                                   : std::optional<size_t>(found - attributes.begin());
}

size_t ObjectType::index_of(std::string_view attribute) const {
  const std::optional<size_t> index = find(attribute);
  TAPER_CHECK(index, printable(name), " has no attribute \"", printable(attribute), "\"");
  return *index;
}

Object::Object(std::shared_ptr<const ObjectType> object_type)
    : type(std::move(object_type)), changes(type->attributes.size()) {
  elements.resize(changes.size());
}

std::optional<ArrayRef<IValue>> parts_of(const IValue& value) {
  if (value.isTuple() || value.isList()) return elements_of(value);
  if (value.isGenericDict()) return value.dict_data().elements;
  if (value.isObject() && value.toObject()->type->kind == ObjectType::kPlain) {
    return value.toObject()->elements;
  }
  return std::nullopt;
}

Replacement with_leaves_replaced(const IValue& value,
                                 const std::function<Replacement(const IValue&)>& replace,
                                 int depth) {
  const std::optional<ArrayRef<IValue>> parts = parts_of(value);
  if (!parts) return replace(value);
  TAPER_CHECK(depth < kMostNesting, "a value is nested more than ", depth, " deep");
  std::vector<IValue> changed;
  for (size_t i = 0; i < parts->size(); ++i) {
    Replacement part = with_leaves_replaced((*parts)[i], replace, depth + 1);
    if (!part) continue;
    if (changed.empty()) changed = parts->vec();
    changed[i] = std::move(*part);
  }
  if (changed.empty()) return {};
  return with_parts(value, std::move(changed));
}

IValue with_parts(const IValue& like, std::vector<IValue> parts) {
  if (like.isTuple()) return Tuple::create(std::move(parts));
  if (like.isList()) return parts;
  if (like.isObject()) {
    auto object = std::make_shared<Object>(like.toObject()->type);
    object->elements = std::move(parts);
    return object;
  }
  auto dict = std::make_shared<DictData>();
  for (size_t i = 0; i + 1 < parts.size(); i += 2) {
    dict->set(std::move(parts[i]), std::move(parts[i + 1]));
  }
  return dict;
}

ArrayRef<IValue> elements_of(const IValue& sequence) {
  if (sequence.isTuple()) return sequence.toTupleRef().elements();
  TAPER_CHECK(sequence.isList(), "expected a tuple or list, got ", sequence.tagKind());
  return sequence.toListRef();
}

const void* identity_of(const IValue& value) {
  if (value.isTensor()) return value.toTensor().defined() ? &value.toTensor().impl() : nullptr;
  if (value.isTuple()) return &value.toTupleRef();
  if (value.isList()) return &value.list_data();
  if (value.isGenericDict()) return &value.dict_data();
  return value.isObject() ? value.toObject().get() : nullptr;
}

bool are_equal(const IValue& a, const IValue& b) { return are_equal(a, b, 0); }

void note_change(const Container& container, Changes& changes) {
  if (container.is_scratch) return;
  if (is_recording()) throw ValueNeeded();
  ++changes.count;
  changes.by_model = true;
}

}  // namespace ivalue

IValue IValue::deepcopy() const { return ivalue::deep_copy(*this, 0); }

namespace detail {

const IValue& list_element(const ivalue::ListData& list, size_t index) {
  return ArrayRef<IValue>(list.elements).at(index);
}

void set_list_element(ivalue::ListData& list, size_t index, IValue element) {
  list_element(list, index);
  ++list.changes.count;
  list.elements[index] = std::move(element);
}

void splice_list(ivalue::ListData& list, size_t index, size_t removed, ArrayRef<IValue> added) {
  std::vector<IValue>& elements = list.elements;
  TAPER_CHECK(index <= elements.size() && removed <= elements.size() - index,
              "expected a position in a list of ", elements.size(), " elements, got ",
              static_cast<int64_t>(index));
  ++list.changes.count;
  // They may be the list's own.
  const std::vector<IValue> copies = added.vec();
  const auto first = elements.begin() + static_cast<std::ptrdiff_t>(index);
  elements.insert(elements.erase(first, first + static_cast<std::ptrdiff_t>(removed)),
                  copies.begin(), copies.end());
}

IValue new_dict() { return std::make_shared<ivalue::DictData>(); }

ArrayRef<IValue> dict_elements(const IValue& dict) { return dict.dict_data().elements; }

const IValue* find_in_dict(const IValue& dict, const IValue& key) {
  return dict.dict_data().find(key);
}

const IValue& dict_at(const IValue& dict, const IValue& key) {
  const IValue* value = find_in_dict(dict, key);
  TAPER_CHECK(value != nullptr, "the dict has no key ", python_text(key, /*quotes=*/true));
  return *value;
}

void set_in_dict(const IValue& dict, IValue key, IValue value) {
  ++dict.dict_data().changes.count;
  dict.dict_data().set(std::move(key), std::move(value));
}

void erase_from_dict(const IValue& dict, const IValue& key) {
  ++dict.dict_data().changes.count;
  dict.dict_data().erase(key);
}

void clear_dict(const IValue& dict) {
  ++dict.dict_data().changes.count;
  dict.dict_data().clear();
}

}  // namespace detail
}  // namespace taper
