// What a primitive's derivative sees, and the tracker through which autograd hears of each call.
//
//   Kept kept(Places wanted) const { return {.outputs = {0}}; }  // optional
//   void derive(Backward& pass) const { pass.give(0, pass.gradient() * pass.output(0)); }
//
// A derivative is written with ops, so that it has a derivative itself, and runs on any device.
#pragma once

#include <algorithm>
#include <atomic>
#include <bit>
#include <functional>
#include <initializer_list>
#include <memory>

#include "core/dims.h"
#include "taper/tensor.h"

namespace taper {

class Primitive;
struct Geometry;

// A build from an op list only infers, and so links no derivative.
#if defined(TAPER_HAS_OP_LIST)
inline constexpr bool kHasAutograd = false;
#else
inline constexpr bool kHasAutograd = true;
#endif

// Some positions in a list of operands. All from 63 on count as one.
class Places {
 public:
  constexpr Places() = default;
  constexpr Places(std::initializer_list<size_t> places) {
    for (const size_t place : places) add(place);
  }
  static constexpr Places from(size_t first) {
    Places places;
    places.bits_ = ~uint64_t{0} << first;
    return places;
  }

  constexpr void add(size_t place) { bits_ |= bit(place); }
  constexpr bool has(size_t place) const { return (bits_ & bit(place)) != 0; }
  constexpr bool empty() const { return bits_ == 0; }
  // One past the last.
  constexpr size_t end() const { return std::bit_width(bits_); }

 private:
  static constexpr uint64_t bit(size_t place) { return uint64_t{1} << std::min<size_t>(place, 63); }

  uint64_t bits_ = 0;
};

// The operands whose values a derivative reads. Writing to one before backward is an error, so keep
// no more than PyTorch does.
struct Kept {
  Places inputs;
  Places outputs;
};

// What is known of an operand that was not kept.
struct Shape {
  Shape() = default;
  explicit Shape(const Tensor& tensor);

  Dims sizes;
  TensorOptions options;
  int64_t innermost = 0;  // the dimension with the smallest stride, of those longer than 1
};

// One step of a backward pass. For a primitive that updates its outputs, what they held before
// counts as further inputs, after its own.
class Backward {
 public:
  // Of an output. It is undefined if none came, which needs another output that got one.
  virtual Tensor& gradient(size_t output) = 0;
  Tensor& gradient() { return gradient(0); }
  Tensor gradient_or_zeros(size_t output);

  virtual size_t input_count() const = 0;
  virtual bool wants(size_t input) const = 0;
  virtual const Shape& input_shape(size_t input) const = 0;
  virtual const Shape& output_shape(size_t output) const = 0;

  // Operands that were kept. One that was absent is undefined.
  virtual Tensor input(size_t index) const = 0;
  virtual Tensor output(size_t index) const = 0;

  // Adds to a wanted input's gradient, whose dtype and device the addend takes.
  virtual void give(size_t input, Tensor addend) = 0;
  void give_zeros(size_t input);
  // That gradient so far, contiguous, for adding to a part of it in place.
  virtual Tensor total(size_t input) = 0;

  // Calls `compute` only if the gradient is wanted.
  template <class Compute>
  void give_if_wanted(size_t input, const Compute& compute) {
    if (wants(input)) give(input, compute());
  }

 protected:
  ~Backward() = default;
};

class Tracker {
 public:
  // Null unless the thread records gradients and one of the tensors requires one.
  static Tracker* of(TensorList inputs, TensorList outputs = {}) {
    Tracker* const tracker = kHasAutograd ? installed.load(std::memory_order_relaxed) : nullptr;
    return tracker != nullptr && concerns(inputs, outputs) ? tracker : nullptr;
  }

  // `write` fills the outputs, and is not tracked itself.
  virtual void track(std::shared_ptr<const Primitive> primitive, TensorList inputs,
                     TensorList outputs, const std::function<void()>& write) = 0;
  // The two geometries are those of the parent and the view in one storage, real or imagined.
  virtual void track_view(const Tensor& parent, const Tensor& view, const Geometry& whole,
                          const Geometry& part) = 0;
  // `self` is about to take the geometry of `view`, which is a view of it.
  virtual void track_change(const Tensor& self, const Tensor& view) = 0;

  // Set when a tensor first requires a gradient.
  static constinit std::atomic<Tracker*> installed;

 protected:
  ~Tracker() = default;

 private:
  static bool concerns(TensorList inputs, TensorList outputs);
};

}  // namespace taper
