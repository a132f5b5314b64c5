// What lists, dicts and objects are inside, and how their changes are counted for plans.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "taper/containers.h"

namespace taper::ivalue {

// A plan that has read an attribute, or a list or dict in one, holds only while its count stays.
struct Changes {
  uint64_t count = 0;
  // The model itself makes changes, so no plan reads this.
  bool by_model = false;
};

struct Container {
  Container();

  // A dict has keys and values in turn. An object has one for each attribute of its type.
  std::vector<IValue> elements;
  // An element, or a key and a value, of the C++ types. They give an empty container its type.
  std::vector<IValue> examples;
  // It was made while a plan was being recorded, and ends with that recording.
  bool is_scratch;
};

struct ListData : Container {
  Changes changes;
};

struct DictData : Container {
  // Null if the key is absent.
  IValue* find(const IValue& key);
  void set(IValue key, IValue value);
  void erase(const IValue& key);
  void clear();

  Changes changes;

 private:
  struct Hash {
    size_t operator()(const IValue& key) const;
  };
  struct Equal {
    bool operator()(const IValue& a, const IValue& b) const;
  };

  std::unordered_map<IValue, size_t, Hash, Equal> positions_;
};

struct ObjectType {
  // A plan takes a module or an enum's member by its identity, and a plain object by its content.
  enum Kind : uint8_t { kPlain, kModule, kEnum };

  std::optional<size_t> find(std::string_view attribute) const;
  // Throws if there is no such attribute.
  size_t index_of(std::string_view attribute) const;

  std::string name;
  Kind kind = kPlain;
  std::vector<std::string> attributes;
  std::vector<std::string> parameters;
  std::vector<std::string> buffers;
  std::vector<std::string> forward_pre_hooks;  // methods, in the order in which they run
  std::vector<std::string> forward_hooks;
  std::weak_ptr<void> model;  // the jit::LoadedModel that has its methods
};

struct Object : Container {
  explicit Object(std::shared_ptr<const ObjectType> object_type);

  std::shared_ptr<const ObjectType> type;
  std::vector<Changes> changes;  // one for each attribute
};

// Deeper values are refused, since walking them could overflow the stack.
inline constexpr int kMostNesting = 200;

// The elements of a tuple, list, dict or plain object. Any other value gives nothing.
std::optional<ArrayRef<IValue>> parts_of(const IValue& value);
// A new value of the same kind, with these in place of its parts.
IValue with_parts(const IValue& like, std::vector<IValue> parts);

// Nothing, for a value that stays as it is.
using Replacement = std::optional<IValue>;
// Asks `replace` about each value inside `value` that has no parts. Only the containers that lead
// to a replacement are copied.
Replacement with_leaves_replaced(const IValue& value,
                                 const std::function<Replacement(const IValue&)>& replace,
                                 int depth = 0);

// Throws unless `sequence` is a tuple or a list.
ArrayRef<IValue> elements_of(const IValue& sequence);

// What Python's `is` compares, for a tensor or a container. Any other value gives null.
const void* identity_of(const IValue& value);

// Python's `==`, except that tensors are equal only if they are the same.
bool are_equal(const IValue& a, const IValue& b);

// Call this before a program changes a container. While recording, it throws ValueNeeded unless the
// change would end with the recording.
void note_change(const Container& container, Changes& changes);

}  // namespace taper::ivalue
