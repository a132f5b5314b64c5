// InlineVector: a list of plain values that needs no allocation while it is short.
#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <new>
#include <type_traits>
#include <utility>

#include "taper/array_ref.h"

namespace taper {

template <class T, size_t Room>
class InlineVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;

  // Written out, so that `{}` does not zero the room either.
  InlineVector() noexcept {}
  explicit InlineVector(size_t count, T value = T()) { resize(count, value); }
  InlineVector(ArrayRef<T> values) { append(values); }
  InlineVector(std::initializer_list<T> values) : InlineVector(ArrayRef<T>(values)) {}
  InlineVector(const InlineVector& other) { append(other); }
  InlineVector(InlineVector&& other) noexcept { *this = std::move(other); }
  ~InlineVector() { free_spilled(); }

  InlineVector& operator=(const InlineVector& other) {
    if (this == &other) return *this;
    size_ = 0;
    append(other);
    return *this;
  }
  InlineVector& operator=(InlineVector&& other) noexcept {
    if (other.capacity_ == Room || this == &other) return *this = other;
    free_spilled();
    data_ = std::exchange(other.data_, other.inline_);
    size_ = std::exchange(other.size_, 0);
    capacity_ = std::exchange(other.capacity_, Room);
    return *this;
  }

  T* data() { return data_; }
  const T* data() const { return data_; }
  size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return data(); }
  T* end() { return data() + size_; }
  const T* begin() const { return data(); }
  const T* end() const { return data() + size_; }
  T& operator[](size_t index) { return data()[index]; }
  const T& operator[](size_t index) const { return data()[index]; }
  T& back() { return end()[-1]; }
  const T& back() const { return end()[-1]; }

  void reserve(size_t count) {
    if (count > capacity_) spill(count);
  }
  void resize(size_t count, T value = T()) {
    reserve(count);
    for (T* const all = data(); size_ < count; ++size_) all[size_] = value;
    size_ = count;
  }
  void resize_for_overwrite(size_t count) {
    reserve(count);
    size_ = count;
  }
  void push_back(T value) {
    reserve(size_ + 1);
    data()[size_++] = value;
  }
  T& emplace_back() {
    reserve(size_ + 1);
    return *new (data() + size_++) T();
  }
  void pop_back() { --size_; }
  // They are none of its own.
  void append(ArrayRef<T> values) {
    reserve(size_ + values.size());
    T* next = end();
    size_ += values.size();
    for (const T& value : values) *next++ = value;
  }
  void insert_at(size_t index, T value) {
    push_back(value);
    for (size_t i = size_ - 1; i > index; --i) std::swap(data()[i], data()[i - 1]);
  }
  void erase_at(size_t index) {
    for (size_t i = index + 1; i < size_; ++i) std::swap(data()[i], data()[i - 1]);
    --size_;
  }

  friend bool operator==(const InlineVector& a, const InlineVector& b) {
    return ArrayRef<T>(a).equals(b);
  }
  friend bool operator==(const InlineVector& a, ArrayRef<T> b) { return b.equals(a); }

 private:
  [[gnu::noinline]] void spill(size_t count) {
    const size_t capacity = std::max(count, 2 * capacity_);
    T* const larger = new T[capacity];
    std::copy_n(data_, size_, larger);
    free_spilled();
    data_ = larger;
    capacity_ = capacity;
  }
  void free_spilled() {
    if (capacity_ != Room) free(data_);
  }
  [[gnu::noinline]] static void free(T* spilled) noexcept { delete[] spilled; }

  union {
    T inline_[Room];
  };
  size_t size_ = 0;
  size_t capacity_ = Room;
  T* data_ = inline_;
};

// Sizes or strides.
using Dims = InlineVector<int64_t, 6>;

}  // namespace taper
