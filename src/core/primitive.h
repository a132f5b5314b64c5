// Primitives: the calls that reach a kernel, and the observer that hears of each.
//
// A primitive is a plain struct that holds an op's attributes:
//
//   struct Softmax {
//     static constexpr PrimitiveTraits kTraits{.name = "softmax"};
//     int64_t dim;
//     void run(Operands inputs, Operands outputs) const;
//     void encode(compute::Commands&, Operands inputs, Operands outputs) const;  // optional; GPUs
//     double flops(Operands inputs, Operands outputs) const;  // optional; reads only shapes
//     std::string label(Operands inputs) const;               // optional; for profiles
//     void derive(Backward&) const;                           // optional; see derivative.h
//   };
//
// The op checks its arguments, makes the outputs, and calls `launch`. The planner may change the
// strides of any operand but never its sizes, so `run` must be right for all strides, and an
// attribute must not be derived from one. `run` is not called when all outputs are empty.
#pragma once

#include <initializer_list>
#include <memory>
#include <string>
#include <string_view>
#include <utility>

#include "core/accelerator.h"
#include "core/derivative.h"
#include "core/operand.h"
#include "core/small_blocks.h"
#include "taper/tensor.h"

namespace taper {

class Storage;

namespace compute {
class Commands;
// Thrown by `encode` for operands that the GPU has no kernel for. The CPU's kernel then serves.
struct NoKernel {};
}  // namespace compute

// The strides that the planner should give a primitive's outputs.
enum class LayoutPreference : uint8_t {
  kAsRecorded,
  kLikeInput,     // the order of dimensions of the largest input with the same rank
  kChannelsLast,  // dimension 1 innermost
};

struct PrimitiveTraits {
  std::string_view name;
  LayoutPreference layout = LayoutPreference::kAsRecorded;
  // It reads its outputs or leaves some of their elements alone, as a scatter does.
  bool updates_outputs = false;
  // It draws random numbers or checks something, so it is never folded or dropped.
  bool has_effects = false;
  // It is right for complex tensors when run on their real parts, and then on their imaginary
  // parts.
  bool is_linear = false;
};

// Any primitive. Only observers need this form, so an unobserved op allocates none.
class Primitive {
 public:
  virtual ~Primitive() = default;
  virtual const PrimitiveTraits& traits() const = 0;
  virtual void run(Operands inputs, Operands outputs) const = 0;
  virtual void encode(compute::Commands& commands, Operands inputs, Operands outputs) const = 0;
  virtual double flops(Operands inputs, Operands outputs) const = 0;
  virtual std::string label(Operands inputs) const = 0;
  virtual Kept kept(Places wanted) const = 0;
  virtual void derive(Backward& pass) const = 0;

  // The struct, if it is a P. This names no kernel, so it keeps none in the binary.
  template <class P>
  const P* as() const {
    return &traits() == &P::kTraits ? static_cast<const P*>(attributes()) : nullptr;
  }

 private:
  virtual const void* attributes() const = 0;
};

using PrimitivePtr = std::shared_ptr<const Primitive>;

namespace detail {
[[noreturn]] void fail_without(std::string_view part, const PrimitiveTraits& traits);
}

template <class P>
class PrimitiveOf final : public Primitive {
 public:
  explicit PrimitiveOf(P&& primitive) : primitive_(std::move(primitive)) {}
  const PrimitiveTraits& traits() const override { return P::kTraits; }

  void run([[maybe_unused]] Operands inputs, [[maybe_unused]] Operands outputs) const override {
    if constexpr (requires { &P::run; }) {
      primitive_.run(inputs, outputs);
    } else {
      detail::fail_without("kernel", P::kTraits);
    }
  }

  void encode([[maybe_unused]] compute::Commands& commands, [[maybe_unused]] Operands inputs,
              [[maybe_unused]] Operands outputs) const override {
    if constexpr (kHasAccelerators && requires { &P::encode; }) {
      primitive_.encode(commands, inputs, outputs);
    } else {
      throw compute::NoKernel();
    }
  }

  double flops([[maybe_unused]] Operands inputs, [[maybe_unused]] Operands outputs) const override {
    if constexpr (requires { &P::flops; }) return primitive_.flops(inputs, outputs);
    return 0;
  }

  std::string label([[maybe_unused]] Operands inputs) const override {
    if constexpr (requires { &P::label; }) return primitive_.label(inputs);
    return std::string(P::kTraits.name);
  }

  Kept kept([[maybe_unused]] Places wanted) const override {
    if constexpr (kHasAutograd && requires { &P::kept; }) return primitive_.kept(wanted);
    return {};
  }

  void derive([[maybe_unused]] Backward& pass) const override {
    if constexpr (kHasAutograd && requires { &P::derive; }) {
      primitive_.derive(pass);
    } else {
      detail::fail_without("derivative", P::kTraits);
    }
  }

 private:
  const void* attributes() const override { return &primitive_; }

  P primitive_;
};

template <class P>
PrimitivePtr make_primitive(P primitive) {
  if constexpr (kHasAutograd) {
    return make_small<PrimitiveOf<P>>(std::move(primitive));
  } else {
    // Only plans then hold primitives, and all kinds can share the code that counts references.
    return PrimitivePtr(static_cast<const Primitive*>(new PrimitiveOf<P>(std::move(primitive))));
  }
}

// Hears of every primitive that its thread launches.
class Observer {
 public:
  virtual ~Observer() = default;
  virtual void observe(PrimitivePtr primitive, TensorList inputs, TensorList outputs) = 0;
  // Says which call of a program the primitives that follow belong to, for error messages.
  // The text outlives the observer's plan.
  virtual void begin_call(std::string_view description) = 0;
  // If true, no kernel runs and new tensors are shape-only.
  virtual bool defers_kernels() const = 0;
  // The bytes that the storage would now hold. Throws ValueNeeded unless every call would give
  // them.
  virtual const std::byte* known_bytes(const std::shared_ptr<Storage>& storage) = 0;
  // What is being recorded is right only while this count stays as it is.
  virtual void depend_on(std::shared_ptr<const uint64_t> count) = 0;

  static Observer* current() {
    // Eager ops are thus spared a thread-local variable, which in a shared library costs a call.
    return observed_threads.load(std::memory_order_relaxed) == 0 ? nullptr : of_thread();
  }

 private:
  friend class ObserverScope;
  static Observer* of_thread();
  static constinit std::atomic<int> observed_threads;
};

// Whether the thread has an observer that defers kernels.
inline bool is_recording() {
  const Observer* const observer = Observer::current();
  return observer != nullptr && observer->defers_kernels();
}

// Makes `observer`, which may be null, the thread's observer until the scope ends.
class ObserverScope {
 public:
  explicit ObserverScope(Observer* observer);
  ~ObserverScope();
  ObserverScope(const ObserverScope&) = delete;
  ObserverScope& operator=(const ObserverScope&) = delete;

 private:
  Observer* previous_;
};

// Throws unless all are on one device.
Device common_device(TensorList inputs, TensorList outputs);

// For work that the host does in the device's place, other than a primitive's.
void count_fallback(Device device);

// Runs the kernel, whatever the thread's observer.
void run_now(const Primitive& primitive, TensorList inputs, TensorList outputs);

namespace detail {
struct BorrowedPrimitive {
  const void* attributes;
  void (*run)(const void*, Operands, Operands);
  PrimitivePtr (*copy)(const void*);
};
void launch(const BorrowedPrimitive& primitive, TensorList inputs, TensorList outputs);
}  // namespace detail

// Whether `launch` would do nothing but call the CPU's kernel.
bool reaches_kernel_alone(TensorList inputs, TensorList outputs);

// What `launch` does otherwise: observers and autograd hear of the call, and any device runs it.
void launch_in_full(const PrimitivePtr& primitive, TensorList inputs, TensorList outputs);

// An input may be undefined, which the kernel sees as an absent operand.
template <class P>
void launch(const P& primitive, TensorList inputs, TensorList outputs) {
  const auto run = [](const void* erased, Operands in, Operands out) {
    static_cast<const P*>(erased)->run(in, out);
  };
  const auto copy = [](const void* erased) {
    return make_primitive(*static_cast<const P*>(erased));
  };
  detail::launch({&primitive, run, copy}, inputs, outputs);
}

// Runs a composite with a derivative of its own, where that of its parts would be slow, or wrong at
// a special point. `step` is a primitive with no kernel. `compute` gives a Tensor, or an array or a
// vector of them, which are new.
template <class Step, class Compute>
auto as_one_step(const Step& step, TensorList inputs, const Compute& compute) {
  Tracker* const tracker = Tracker::of(inputs);
  if (tracker == nullptr) return compute();
  auto results = [&] {
    const NoGradGuard no_grad;
    return compute();
  }();
  for (const Tensor& result : TensorList(results)) {
    if (result.defined()) result.impl().unseen_base.reset();
  }
  tracker->track(make_primitive(step), inputs, results, [] {});
  return results;
}

}  // namespace taper
