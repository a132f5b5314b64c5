// OrderedDict: a map that keeps its items in the order of their insertion.
#pragma once

#include <initializer_list>
#include <string>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <vector>

#include "taper/api.h"

namespace taper {
namespace detail {

TAPER_API void check_position(size_t index, size_t size);
[[noreturn]] TAPER_API void fail_key(const std::string& description, const std::string& key,
                                     bool is_defined);

}  // namespace detail

template <class Key, class Value>
class OrderedDict {
 public:
  class Item {
   public:
    Item(Key key, Value value) : pair_(std::move(key), std::move(value)) {}

    const Key& key() const noexcept { return pair_.first; }
    Value& value() noexcept { return pair_.second; }
    const Value& value() const noexcept { return pair_.second; }
    const std::pair<Key, Value>& pair() const noexcept { return pair_; }
    Value& operator*() { return value(); }
    const Value& operator*() const { return value(); }
    Value* operator->() { return &value(); }
    const Value* operator->() const { return &value(); }

   private:
    std::pair<Key, Value> pair_;
  };
  using Iterator = typename std::vector<Item>::iterator;
  using ConstIterator = typename std::vector<Item>::const_iterator;

  // Errors call a key by the description.
  explicit OrderedDict(std::string key_description = "Key")
      : key_description_(std::move(key_description)) {}
  OrderedDict(std::initializer_list<Item> items) : OrderedDict("Key") {
    for (const Item& item : items) insert(item.key(), item.value());
  }

  const std::string& key_description() const noexcept { return key_description_; }
  size_t size() const noexcept { return items_.size(); }
  bool is_empty() const noexcept { return items_.empty(); }
  Iterator begin() { return items_.begin(); }
  ConstIterator begin() const { return items_.begin(); }
  Iterator end() { return items_.end(); }
  ConstIterator end() const { return items_.end(); }

  Item& operator[](size_t index) { return items_[checked(index)]; }
  const Item& operator[](size_t index) const { return items_[checked(index)]; }
  Item& front() { return items_[checked(0)]; }
  const Item& front() const { return items_[checked(0)]; }
  Item& back() { return items_[checked(0) + size() - 1]; }
  const Item& back() const { return items_[checked(0) + size() - 1]; }

  // Unlike a std::map's, these throw for a key that is absent.
  Value& operator[](const Key& key) { return *items_[position_of(key)]; }
  const Value& operator[](const Key& key) const { return *items_[position_of(key)]; }
  bool contains(const Key& key) const noexcept { return positions_.count(key) != 0; }
  Value* find(const Key& key) noexcept { return contains(key) ? &(*this)[key] : nullptr; }
  const Value* find(const Key& key) const noexcept {
    return contains(key) ? &(*this)[key] : nullptr;
  }

  // These throw for a key that is present.
  Value& insert(Key key, Value value) {
    if (contains(key)) fail(key);
    items_.emplace_back(key, std::move(value));
    positions_.emplace(std::move(key), size() - 1);
    return *items_.back();
  }
  template <class K, class V>
  Value& insert(K&& key, V&& value) {
    Key converted(std::forward<K>(key));
    Value stored = std::forward<V>(value);
    return insert(std::move(converted), std::move(stored));
  }
  void update(const OrderedDict& other) {
    for (const Item& item : other) insert(item.key(), item.value());
  }
  void update(OrderedDict&& other) {
    for (Item& item : other) insert(item.key(), std::move(item.value()));
  }

  void erase(const Key& key) {
    const size_t erased = position_of(key);
    positions_.erase(key);
    items_.erase(items_.begin() + static_cast<std::ptrdiff_t>(erased));
    for (auto& entry : positions_) entry.second -= entry.second > erased;
  }
  void clear() {
    positions_.clear();
    items_.clear();
  }
  void reserve(size_t capacity) { items_.reserve(capacity); }

  const std::vector<Item>& items() const noexcept { return items_; }
  std::vector<Key> keys() const {
    return gather<Key>([](const Item& item) { return item.key(); });
  }
  std::vector<Value> values() const {
    return gather<Value>([](const Item& item) { return item.value(); });
  }
  std::vector<std::pair<Key, Value>> pairs() const {
    return gather<std::pair<Key, Value>>([](const Item& item) { return item.pair(); });
  }

  friend bool operator==(const OrderedDict& a, const OrderedDict& b) {
    return a.pairs() == b.pairs();
  }

 private:
  size_t checked(size_t index) const {
    detail::check_position(index, size());
    return index;
  }

  size_t position_of(const Key& key) const {
    const auto found = positions_.find(key);
    if (found == positions_.end()) fail(key);
    return found->second;
  }

  [[noreturn]] void fail(const Key& key) const {
    std::string text = "?";
    if constexpr (std::is_arithmetic_v<Key>) text = std::to_string(key);
    if constexpr (std::is_convertible_v<Key, std::string>) text = key;
    detail::fail_key(key_description_, text, contains(key));
  }

  template <class Part, class Get>
  std::vector<Part> gather(Get get) const {
    std::vector<Part> parts;
    parts.reserve(size());
    for (const Item& item : items_) parts.push_back(get(item));
    return parts;
  }

  std::vector<Item> items_;
  std::unordered_map<Key, size_t> positions_;
  std::string key_description_;
};

}  // namespace taper
