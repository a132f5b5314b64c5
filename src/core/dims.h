// Dims: a list of sizes or strides that needs no allocation at ordinary ranks.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <initializer_list>
#include <vector>

#include "taper/array_ref.h"

namespace taper {

class Dims {
 public:
  using value_type = int64_t;

  Dims() = default;
  explicit Dims(size_t count, int64_t value = 0) { resize(count, value); }
  Dims(IntArrayRef values) : Dims(values.size()) {
    std::copy(values.begin(), values.end(), data());
  }
  Dims(std::initializer_list<int64_t> values) : Dims(IntArrayRef(values)) {}

  int64_t* data() { return spilled_.empty() ? inline_.data() : spilled_.data(); }
  const int64_t* data() const { return spilled_.empty() ? inline_.data() : spilled_.data(); }
  size_t size() const { return spilled_.empty() ? inline_size_ : spilled_.size(); }
  bool empty() const { return size() == 0; }
  int64_t* begin() { return data(); }
  int64_t* end() { return data() + size(); }
  const int64_t* begin() const { return data(); }
  const int64_t* end() const { return data() + size(); }
  int64_t& operator[](size_t index) { return data()[index]; }
  int64_t operator[](size_t index) const { return data()[index]; }
  int64_t& back() { return end()[-1]; }
  int64_t back() const { return end()[-1]; }

  void resize(size_t count, int64_t value = 0);
  void push_back(int64_t value) { resize(size() + 1, value); }
  void pop_back() { resize(size() - 1); }
  void insert_at(size_t index, int64_t value);
  void erase_at(size_t index);

  friend bool operator==(const Dims& a, const Dims& b) { return IntArrayRef(a).equals(b); }
  friend bool operator==(const Dims& a, IntArrayRef b) { return b.equals(a); }

 private:
  static constexpr size_t kInlineRank = 6;

  std::array<int64_t, kInlineRank> inline_{};
  size_t inline_size_ = 0;
  std::vector<int64_t> spilled_;
};

}  // namespace taper
