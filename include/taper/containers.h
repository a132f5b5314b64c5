// List and Dict: typed handles to the lists and dicts that programs take and give. Copies of a
// handle share their elements.
#pragma once

#include <initializer_list>
#include <iterator>
#include <vector>

#include "taper/ivalue.h"

namespace taper {

// libtorch's generic containers are told the types of their elements, as in
// `GenericList(TensorType::get())`. Here a model checks the elements themselves.
struct ElementType {
  static ElementType get() { return {}; }
};

namespace detail {

TAPER_API void set_list_element(const IValue& list, size_t index, IValue element);
TAPER_API void shorten_list(const IValue& list, size_t size);
TAPER_API IValue new_dict();
// Keys and values, in turn.
TAPER_API ArrayRef<IValue> dict_elements(const IValue& dict);
// Null if the key is absent.
TAPER_API const IValue* find_in_dict(const IValue& dict, const IValue& key);
TAPER_API const IValue& dict_at(const IValue& dict, const IValue& key);
TAPER_API void set_in_dict(const IValue& dict, IValue key, IValue value);
TAPER_API void erase_from_dict(const IValue& dict, const IValue& key);

// Gives `Owner::read` of every `Step`-th value.
template <class Owner, class T, int Step>
class ElementIterator {
 public:
  using iterator_category = std::input_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using reference = const T;
  struct Pointer {
    const T* operator->() const { return &element; }
    T element;
  };
  using pointer = Pointer;

  explicit ElementIterator(const IValue* at) : at_(at) {}
  reference operator*() const { return Owner::read(at_); }
  pointer operator->() const { return {**this}; }
  ElementIterator& operator++() {
    at_ += Step;
    return *this;
  }
  bool operator==(const ElementIterator& other) const { return at_ == other.at_; }
  bool operator!=(const ElementIterator& other) const { return at_ != other.at_; }

 private:
  const IValue* at_;
};

}  // namespace detail

template <class T>
class List {
 public:
  using iterator = detail::ElementIterator<List, T, 1>;

  List() : List(std::vector<T>()) {}
  List(std::initializer_list<T> elements) : List(std::vector<T>(elements)) {}
  explicit List(const std::vector<T>& elements) : value_(elements) {}
  explicit List(ArrayRef<T> elements) : value_(elements) {}
  explicit List(ElementType /*type*/) : List() {}
  explicit List(IValue list) : value_(std::move(list)) { value_.toListRef(); }

  size_t size() const { return value_.toListRef().size(); }
  bool empty() const { return size() == 0; }
  T get(size_t index) const { return read(&value_.toListRef().at(index)); }
  // The result is a constant copy; `set` changes an element.
  typename iterator::reference operator[](size_t index) const { return get(index); }
  void set(size_t index, T element) const {
    value_.toListRef().at(index);
    detail::set_list_element(value_, index, std::move(element));
  }
  void push_back(T element) const { detail::set_list_element(value_, size(), std::move(element)); }
  template <class... Arguments>
  void emplace_back(Arguments&&... arguments) const {
    push_back(T(std::forward<Arguments>(arguments)...));
  }
  void pop_back() const { detail::shorten_list(value_, size() - 1); }
  void clear() const { detail::shorten_list(value_, 0); }
  void reserve(size_t /*count*/) const {}
  List copy() const { return List(vec()); }
  std::vector<T> vec() const { return std::vector<T>(begin(), end()); }
  iterator begin() const { return iterator(value_.toListRef().begin()); }
  iterator end() const { return iterator(value_.toListRef().end()); }

 private:
  friend IValue;
  friend iterator;
  static T read(const IValue* at) { return at->to<T>(); }

  IValue value_;
};

// It keeps the order in which its keys came.
template <class Key, class Value>
class Dict {
 public:
  class Entry {
   public:
    explicit Entry(const IValue* at) : at_(at) {}
    Key key() const { return at_[0].to<Key>(); }
    Value value() const { return at_[1].to<Value>(); }

   private:
    const IValue* at_;
  };
  using iterator = detail::ElementIterator<Dict, Entry, 2>;

  Dict() : value_(detail::new_dict()) {}
  Dict(ElementType /*key*/, ElementType /*value*/) : Dict() {}
  explicit Dict(IValue dict) : value_(std::move(dict)) { size(); }

  size_t size() const { return detail::dict_elements(value_).size() / 2; }
  bool empty() const { return size() == 0; }
  bool contains(const Key& key) const { return detail::find_in_dict(value_, key) != nullptr; }
  iterator find(const Key& key) const {
    const IValue* value = detail::find_in_dict(value_, key);
    return value != nullptr ? iterator(value - 1) : end();
  }
  // Throws if the key is absent.
  Value at(const Key& key) const { return detail::dict_at(value_, key).template to<Value>(); }
  // Leaves the value of a key that is present as it is.
  void insert(const Key& key, Value value) const {
    if (!contains(key)) insert_or_assign(key, std::move(value));
  }
  void insert_or_assign(const Key& key, Value value) const {
    detail::set_in_dict(value_, key, std::move(value));
  }
  // Gives the number of entries that went.
  size_t erase(const Key& key) const {
    const size_t before = size();
    detail::erase_from_dict(value_, key);
    return before - size();
  }
  void reserve(size_t /*count*/) const {}
  iterator begin() const { return iterator(detail::dict_elements(value_).begin()); }
  iterator end() const { return iterator(detail::dict_elements(value_).end()); }

 private:
  friend IValue;
  friend iterator;
  static Entry read(const IValue* at) { return Entry(at); }

  IValue value_;
};

namespace impl {

using GenericList = List<IValue>;
using GenericDict = Dict<IValue, IValue>;

template <class T>
List<T> toTypedList(const GenericList& list) {
  return List<T>(IValue(list));
}

template <class Key, class Value>
Dict<Key, Value> toTypedDict(const GenericDict& dict) {
  return Dict<Key, Value>(IValue(dict));
}

}  // namespace impl
}  // namespace taper
