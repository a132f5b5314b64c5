// Storage: the bytes that a tensor and its views share.
#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>

#include "core/memory.h"
#include "taper/device.h"
#include "taper/error.h"
#include "taper/tensor_impl.h"

namespace taper {

// What is being recorded depends on a tensor's values, or has an effect that no plan can repeat.
class ValueNeeded : public Error {
 public:
  ValueNeeded() : Error("the values of a tensor were needed while only its shape was known") {}
};

class Storage {
 public:
  // Writes the original bytes of a storage that gave up its memory.
  using Rebuild = std::function<void(std::byte*)>;

  // With no memory, the storage is shape-only. The device is a resolved one.
  Storage(size_t bytes, Memory memory, Device device = kCPU);

  // The bytes lie in the storage's own block, at an address that is known once that is allocated.
  Storage(size_t bytes, std::reference_wrapper<void*> room);

  Device device() const { return device_; }
  size_t bytes() const { return bytes_; }
  bool is_shape_only() const { return shape_only_; }

  const std::byte* read() {
    std::byte* data = data_.load(std::memory_order_acquire);
    return data != nullptr ? data : restore();
  }

  // For a write that is over when the current op returns.
  std::byte* write(Route route = Route::kPlain) {
    increment(versions_[size_t(route)]);
    increment(writes_);
    return const_cast<std::byte*>(read());
  }

  // For writes at any later time, which nobody can count.
  std::byte* expose() {
    exposed_.store(true, std::memory_order_relaxed);
    increment(writes_);
    return const_cast<std::byte*>(read());
  }

  // A tensor has left it, or has changed its geometry, which makes stale the plans that read it.
  void note_move() {
    increment(moves_);
    increment(writes_);
  }
  uint64_t moves() const { return moves_.load(std::memory_order_relaxed); }

  uint64_t version(Route route) const {
    return versions_[size_t(route)].load(std::memory_order_relaxed);
  }

  // Plans compare this with what it was when they took the storage as a constant.
  uint64_t writes() const { return writes_.load(std::memory_order_relaxed); }
  bool is_exposed() const { return exposed_.load(std::memory_order_relaxed); }

  // Shares the memory, which keeps `surrender` from taking it.
  static Memory pin(const std::shared_ptr<Storage>& storage);

  // Keeps `surrender` from taking the memory, which a user's thread may read at any time.
  void keep_original() { pinned_ = handed_out_ = true; }

  // Whether it came from a model's file.
  bool belongs_to_model() const { return belongs_to_model_; }
  void give_to_model() { belongs_to_model_ = true; }

  // For a copy that takes the other's place in its tensors.
  void inherit_from(const Storage& other) {
    belongs_to_model_ = other.belongs_to_model_;
    pinned_ = other.handed_out_.load();
    handed_out_ = other.handed_out_.load();
  }

  bool can_surrender() const {
    return !pinned_ && !is_exposed() && data_.load() != nullptr && memory_;
  }

  // Hands over the memory, so that a packed form can stand in for the original, and `rebuild`
  // brings the original back if it is read again. Nothing may read the storage meanwhile.
  Memory surrender(Rebuild rebuild) noexcept;

 private:
  // Only a change matters, so writers that race may count as one.
  static void increment(std::atomic<uint64_t>& count) {
    count.store(count.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
  }

  std::byte* restore();

  size_t bytes_;
  Device device_;
  bool shape_only_;
  bool belongs_to_model_ = false;
  std::atomic<bool> pinned_{false};
  std::atomic<bool> handed_out_{false};
  std::atomic<bool> exposed_{false};
  std::atomic<uint64_t> writes_{0};
  std::atomic<uint64_t> moves_{0};
  std::array<std::atomic<uint64_t>, 2> versions_{};
  std::atomic<std::byte*> data_;
  Memory memory_;
  Rebuild rebuild_;
};

using StoragePtr = std::shared_ptr<Storage>;

// Uninitialised.
StoragePtr new_storage(size_t bytes, Device device);

// A copy of the storage.
StoragePtr transfer(Storage& storage, Device device);

}  // namespace taper
