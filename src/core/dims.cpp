#include "core/dims.h"

namespace taper {

void Dims::resize(size_t count, int64_t value) {
  if (spilled_.empty() && count <= kInlineRank) {
    for (size_t i = inline_size_; i < count; ++i) inline_[i] = value;
    inline_size_ = count;
    return;
  }
  if (spilled_.empty()) spilled_.assign(inline_.data(), inline_.data() + inline_size_);
  inline_size_ = 0;
  spilled_.resize(count, value);
}

void Dims::insert_at(size_t index, int64_t value) {
  push_back(value);
  std::rotate(begin() + index, end() - 1, end());
}

void Dims::erase_at(size_t index) {
  std::copy(begin() + index + 1, end(), begin() + index);
  pop_back();
}

}  // namespace taper
