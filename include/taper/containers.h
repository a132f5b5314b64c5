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

// These two throw for an index that is out of range.
TAPER_API const IValue& list_element(const ivalue::ListData& list, size_t index);
TAPER_API void set_list_element(ivalue::ListData& list, size_t index, IValue element);
// Puts `added` in the place of the `removed` elements from `index` on.
TAPER_API void splice_list(ivalue::ListData& list, size_t index, size_t removed,
                           ArrayRef<IValue> added);
TAPER_API IValue new_dict();
// Keys and values, in turn.
TAPER_API ArrayRef<IValue> dict_elements(const IValue& dict);
// Null if the key is absent.
TAPER_API const IValue* find_in_dict(const IValue& dict, const IValue& key);
TAPER_API const IValue& dict_at(const IValue& dict, const IValue& key);
TAPER_API void set_in_dict(const IValue& dict, IValue key, IValue value);
TAPER_API void erase_from_dict(const IValue& dict, const IValue& key);
TAPER_API void clear_dict(const IValue& dict);

// The result of an iterator's `->`, for elements that are made on demand.
template <class T>
struct Arrow {
  const T* operator->() const { return &element; }
  T element;
};

// Lets a number or an enumeration be a base class.
template <class T>
struct AsClass {
  operator T() const { return value; }
  T value;
};

// A copy of a list's element, which also writes the list when it is assigned to.
template <class T, class Base = std::conditional_t<std::is_class_v<T>, T, AsClass<T>>>
class ListElement : public Base {
 public:
  ListElement(ivalue::ListData& list, size_t index)
      : Base(read(list, index)), list_(&list), index_(index) {}
  ListElement(const ListElement&) = default;
  ~ListElement() = default;

  ListElement& operator=(const T& value) {
    set_list_element(*list_, index_, value);
    static_cast<Base&>(*this) = read(*list_, index_);
    return *this;
  }
  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment)
  ListElement& operator=(const ListElement& other) { return *this = other.get().template to<T>(); }
  const IValue& get() const { return list_element(*list_, index_); }

  friend void swap(ListElement&& a, ListElement&& b) {  // NOLINT(*-noexcept-swap, *-escape)
    const T first = a;
    a = b;
    b = first;
  }

 private:
  static Base read(const ivalue::ListData& list, size_t index) {
    if constexpr (std::is_class_v<T>) {
      return list_element(list, index).to<T>();
    } else {
      return {list_element(list, index).to<T>()};
    }
  }

  ivalue::ListData* list_;
  size_t index_;
};

template <class T>
class ListIterator {
 public:
  using iterator_category = std::random_access_iterator_tag;
  using value_type = T;
  using difference_type = std::ptrdiff_t;
  using reference = ListElement<T>;
  using pointer = Arrow<reference>;

  ListIterator() = default;
  ListIterator(ivalue::ListData& list, size_t index)
      : list_(&list), index_(static_cast<difference_type>(index)) {}

  reference operator*() const { return {*list_, static_cast<size_t>(index_)}; }
  pointer operator->() const { return {**this}; }
  reference operator[](difference_type offset) const { return *(*this + offset); }

  ListIterator& operator+=(difference_type offset) {
    index_ += offset;
    return *this;
  }
  ListIterator& operator-=(difference_type offset) { return *this += -offset; }
  ListIterator& operator++() { return *this += 1; }
  ListIterator& operator--() { return *this -= 1; }
  ListIterator operator++(int) { return std::exchange(*this, *this + 1); }
  ListIterator operator--(int) { return std::exchange(*this, *this - 1); }
  friend ListIterator operator+(ListIterator at, difference_type offset) { return at += offset; }
  friend ListIterator operator-(ListIterator at, difference_type offset) { return at -= offset; }
  friend difference_type operator-(ListIterator a, ListIterator b) { return a.index_ - b.index_; }
  friend bool operator==(ListIterator a, ListIterator b) { return a - b == 0; }
  friend bool operator!=(ListIterator a, ListIterator b) { return a - b != 0; }
  friend bool operator<(ListIterator a, ListIterator b) { return a - b < 0; }
  friend bool operator<=(ListIterator a, ListIterator b) { return a - b <= 0; }
  friend bool operator>(ListIterator a, ListIterator b) { return a - b > 0; }
  friend bool operator>=(ListIterator a, ListIterator b) { return a - b >= 0; }

 private:
  ivalue::ListData* list_ = nullptr;
  difference_type index_ = 0;
};

}  // namespace detail

template <class T>
class List {
 public:
  using value_type = T;
  using size_type = size_t;
  using iterator = detail::ListIterator<T>;
  using const_iterator = iterator;

  List() : List(std::vector<T>()) {}
  List(std::initializer_list<T> elements) : List(std::vector<T>(elements)) {}
  explicit List(const std::vector<T>& elements) : value_(elements) {}
  explicit List(ArrayRef<T> elements) : value_(elements) {}
  explicit List(ElementType /*type*/) : List() {}
  explicit List(IValue list) : value_(std::move(list)) { value_.toListRef(); }

  size_t size() const { return value_.toListRef().size(); }
  bool empty() const { return size() == 0; }
  T get(size_t index) const { return detail::list_element(list(), index).template to<T>(); }
  T extract(size_t index) const { return get(index); }
  detail::ListElement<T> operator[](size_t index) const { return {list(), index}; }
  iterator begin() const { return {list(), 0}; }
  iterator end() const { return {list(), size()}; }

  void set(size_t index, T element) const {
    detail::set_list_element(list(), index, std::move(element));
  }
  iterator insert(iterator position, T element) const {
    detail::splice_list(list(), position - begin(), 0, IValue(std::move(element)));
    return position;
  }
  void push_back(T element) const { insert(end(), std::move(element)); }
  template <class... Arguments>
  void emplace_back(Arguments&&... arguments) const {
    push_back(T(std::forward<Arguments>(arguments)...));
  }
  void append(const List& other) const {
    detail::splice_list(list(), size(), 0, other.value_.toListRef());
  }
  iterator erase(iterator first, iterator last) const {
    detail::splice_list(list(), first - begin(), last - first, {});
    return first;
  }
  iterator erase(iterator position) const { return erase(position, position + 1); }
  void pop_back() const { erase(end() - 1); }
  void clear() const { erase(begin(), end()); }
  void resize(size_t count, const T& element = T()) const {
    if (count < size()) erase(begin() + count, end());
    while (size() < count) push_back(element);
  }
  void reserve(size_t /*count*/) const {}

  List copy() const { return List(vec()); }
  std::vector<T> vec() const {
    std::vector<T> elements;
    elements.reserve(size());
    for (const IValue& element : value_.toListRef()) elements.push_back(element.to<T>());
    return elements;
  }
  bool is(const List& other) const { return &list() == &other.list(); }
  friend bool operator==(const List& a, const List& b) { return a.value_ == b.value_; }
  friend bool operator!=(const List& a, const List& b) { return !(a == b); }

 private:
  friend IValue;
  ivalue::ListData& list() const { return value_.list_data(); }

  IValue value_;
};

// It keeps the order in which its keys came.
template <class Key, class Value>
class Dict {
 public:
  class Entry {
   public:
    Entry(IValue dict, const IValue* at) : dict_(std::move(dict)), at_(at) {}
    Key key() const { return at_[0].to<Key>(); }
    Value value() const { return at_[1].to<Value>(); }
    void setValue(Value value) const { detail::set_in_dict(dict_, at_[0], std::move(value)); }

   private:
    friend Dict;
    IValue dict_;
    const IValue* at_;  // the key, which the value follows
  };

  class iterator {
   public:
    using iterator_category = std::forward_iterator_tag;
    using value_type = Entry;
    using difference_type = std::ptrdiff_t;
    using reference = const Entry&;
    using pointer = const Entry*;

    explicit iterator(Entry entry) : entry_(std::move(entry)) {}
    reference operator*() const { return entry_; }
    pointer operator->() const { return &entry_; }
    iterator& operator++() {
      entry_.at_ += 2;
      return *this;
    }
    iterator operator++(int) {
      iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const iterator& other) const { return entry_.at_ == other.entry_.at_; }
    bool operator!=(const iterator& other) const { return !(*this == other); }

   private:
    Entry entry_;
  };
  using key_type = Key;
  using mapped_type = Value;
  using size_type = size_t;

  Dict() : value_(detail::new_dict()) { value_.declare_elements<Key, Value>(); }
  Dict(ElementType /*key*/, ElementType /*value*/) : Dict() {}
  explicit Dict(IValue dict) : value_(std::move(dict)) { size(); }

  size_t size() const { return detail::dict_elements(value_).size() / 2; }
  bool empty() const { return size() == 0; }
  bool contains(const Key& key) const { return detail::find_in_dict(value_, key) != nullptr; }
  iterator find(const Key& key) const {
    const IValue* value = detail::find_in_dict(value_, key);
    return value != nullptr ? at_key(value - 1) : end();
  }
  // Throws if the key is absent.
  Value at(const Key& key) const { return detail::dict_at(value_, key).template to<Value>(); }
  // These give the entry, and whether it is new. The first leaves a value that is present as it is.
  std::pair<iterator, bool> insert(const Key& key, const Value& value) const {
    return contains(key) ? std::pair(find(key), false) : insert_or_assign(key, value);
  }
  std::pair<iterator, bool> insert_or_assign(const Key& key, const Value& value) const {
    const size_t before = size();
    detail::set_in_dict(value_, key, value);
    return {find(key), size() > before};
  }
  // Gives the number of entries that went.
  size_t erase(const Key& key) const {
    const size_t before = size();
    detail::erase_from_dict(value_, key);
    return before - size();
  }
  void erase(const iterator& position) const { erase(position->key()); }
  void clear() const { detail::clear_dict(value_); }
  void reserve(size_t /*count*/) const {}
  iterator begin() const { return at_key(detail::dict_elements(value_).begin()); }
  iterator end() const { return at_key(detail::dict_elements(value_).end()); }

  Dict copy() const {
    Dict other;
    for (const Entry& entry : *this) other.insert(entry.key(), entry.value());
    return other;
  }
  bool is(const Dict& other) const { return value_.isSameIdentity(other.value_); }
  friend bool operator==(const Dict& a, const Dict& b) { return a.value_ == b.value_; }
  friend bool operator!=(const Dict& a, const Dict& b) { return !(a == b); }

 private:
  friend IValue;
  iterator at_key(const IValue* key) const { return iterator(Entry(value_, key)); }

  IValue value_;
};

namespace impl {

using GenericList = List<IValue>;
using GenericDict = Dict<IValue, IValue>;

template <class T>
List<T> toTypedList(const GenericList& list) {
  return List<T>(IValue(list));
}

template <class T>
GenericList toList(const List<T>& list) {
  return GenericList(IValue(list));
}

template <class Key, class Value>
GenericDict toGenericDict(const Dict<Key, Value>& dict) {
  return GenericDict(IValue(dict));
}

template <class Key, class Value>
Dict<Key, Value> toTypedDict(const GenericDict& dict) {
  return Dict<Key, Value>(IValue(dict));
}

}  // namespace impl
}  // namespace taper
