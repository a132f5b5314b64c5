// Host memory: long-lived blocks, and scratch space for kernels.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace taper {

// One cache line, and the widest vector.
inline constexpr size_t kAlignment = 64;

// Shared, so that many weights can lie in one block (see shared_ptr's aliasing constructor).
using Memory = std::shared_ptr<std::byte>;

// Uninitialised and aligned. Large blocks lie on huge pages. Throws Error when memory runs out.
Memory allocate(size_t bytes);

// Uninitialised, aligned memory that the thread reuses, so it tends to be in cache. Scratch objects
// live on the stack, and so end in the reverse of the order in which they began.
class Scratch {
 public:
  explicit Scratch(size_t bytes);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_;
};

}  // namespace taper
