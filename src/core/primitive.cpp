#include "core/primitive.h"

#include <algorithm>
#include <memory>

#include "core/check.h"
#include "core/tensor_impl.h"

namespace taper {
namespace {

constinit thread_local Observer* current_observer = nullptr;

bool is_complex(const Tensor& tensor) { return tensor.defined() && tensor.is_complex(); }

bool is_real_on_cpu(const TensorImpl& tensor) {
  return !isComplexType(tensor.dtype) && tensor.storage->device().is_cpu();
}

std::vector<Tensor> parts_of(TensorList tensors, int64_t part) {
  std::vector<Tensor> parts = tensors.vec();
  for (Tensor& tensor : parts) {
    if (is_complex(tensor)) tensor = complex_part(tensor, part);
  }
  return parts;
}

[[gnu::always_inline]] inline Operand operand_at(const std::byte* bytes, const TensorImpl& tensor) {
  if (tensor.geometry.offset != 0) bytes += tensor.geometry.offset * elementSize(tensor.dtype);
  return {const_cast<std::byte*>(bytes), tensor.dtype, tensor.geometry.sizes,
          tensor.geometry.strides};
}

// Not for a thread that records.
template <class Run>
[[gnu::always_inline]] inline void run_on_tensors(TensorList inputs, TensorList outputs,
                                                  const Run& run) {
  const auto is_empty = [](const Tensor& output) {
    return !output.defined() || output.numel() == 0;
  };
  if (std::ranges::all_of(outputs, is_empty)) return;
  InlineVector<Operand, 8> operands;
  operands.resize_for_overwrite(inputs.size() + outputs.size());
  Operand* next = operands.data();
  for (const Tensor& input : inputs) {
    const TensorImpl* const impl = input.getIntrusivePtr().get();
    *next++ = impl != nullptr ? operand_at(impl->storage->read(), *impl) : Operand{};
  }
  for (const Tensor& output : outputs) {
    const TensorImpl* const impl = output.getIntrusivePtr().get();
    *next++ = impl != nullptr ? operand_at(impl->storage->write(impl->route), *impl) : Operand{};
  }
  run({operands.data(), inputs.size()}, {operands.data() + inputs.size(), outputs.size()});
}

void launch_on_reals(const PrimitivePtr& primitive, TensorList inputs, TensorList outputs) {
  Observer* const observer = Observer::current();
  if (observer != nullptr) observer->observe(primitive, inputs, outputs);
  if (is_recording()) return;
  const auto write = [&] { run_now(*primitive, inputs, outputs); };
  Tracker* const tracker = Tracker::of(inputs, outputs);
  tracker != nullptr ? tracker->track(primitive, inputs, outputs, std::cref(write)) : write();
}

// No GPU has a kernel for it, so each counts it as a fallback.
struct HostWork {
  static constexpr PrimitiveTraits kTraits{.name = "host work"};

  static void run(Operands /*inputs*/, Operands /*outputs*/) {}
};

}  // namespace

constinit std::atomic<int> Observer::observed_threads{0};

Observer* Observer::of_thread() { return current_observer; }

ObserverScope::ObserverScope(Observer* observer)
    : previous_(std::exchange(current_observer, observer)) {
  if (observer != nullptr) ++Observer::observed_threads;
}

ObserverScope::~ObserverScope() {
  if (std::exchange(current_observer, previous_) != nullptr) --Observer::observed_threads;
}

Operand read_operand(const TensorBase& tensor) {
  if (!tensor.defined()) return {};
  const TensorImpl& impl = tensor.impl();
  return operand_at(
      is_recording() ? current_observer->known_bytes(impl.storage) : impl.storage->read(), impl);
}

Operand write_operand(const TensorBase& tensor) {
  if (!tensor.defined()) return {};
  if (is_recording()) throw ValueNeeded();
  const TensorImpl& impl = tensor.impl();
  return operand_at(impl.storage->write(impl.route), impl);
}

bool reaches_kernel_alone(TensorList inputs, TensorList outputs) {
  bool may_be_tracked = false;
  for (const Tensor& input : inputs) {
    if (!input.defined()) continue;
    if (!is_real_on_cpu(input.impl())) return false;
    if (input.requires_grad()) may_be_tracked = true;
  }
  for (const Tensor& output : outputs) {
    if (!output.defined()) continue;
    const TensorImpl& impl = output.impl();
    if (!is_real_on_cpu(impl)) return false;
    if (impl.requires_grad || impl.base || !impl.unseen_base.expired()) may_be_tracked = true;
  }
  return Observer::current() == nullptr &&
         (!may_be_tracked || Tracker::of(inputs, outputs) == nullptr);
}

void detail::launch(const BorrowedPrimitive& primitive, TensorList inputs, TensorList outputs) {
  if (reaches_kernel_alone(inputs, outputs)) {
    return run_on_tensors(inputs, outputs, [&](Operands in, Operands out) {
      primitive.run(primitive.attributes, in, out);
    });
  }
  launch_in_full(primitive.copy(primitive.attributes), inputs, outputs);
}

void launch_in_full(const PrimitivePtr& primitive, TensorList inputs, TensorList outputs) {
  if (std::ranges::none_of(inputs, is_complex) && std::ranges::none_of(outputs, is_complex)) {
    return launch_on_reals(primitive, inputs, outputs);
  }
  TAPER_CHECK(primitive->traits().is_linear && inputs[0].is_complex() && outputs[0].is_complex(),
              "taper has no ", primitive->traits().name, " for complex tensors; use view_as_real");
  for (const int64_t part : {0, 1}) {
    launch_on_reals(primitive, parts_of(inputs, part), parts_of(outputs, part));
  }
}

void detail::fail_without(std::string_view part, const PrimitiveTraits& traits) {
  fail("taper has no ", part, " for ", traits.name);
}

Device common_device(TensorList inputs, TensorList outputs) {
  const Device device = outputs[0].device();
  for (const TensorList tensors : {inputs, outputs}) {
    for (const Tensor& tensor : tensors) {
      TAPER_CHECK(!tensor.defined() || tensor.device() == device,
                  "expected all tensors on one device, got ", device, " and ", tensor.device(),
                  "; move them with to()");
    }
  }
  return device;
}

void count_fallback(Device device) {
  if (!device.is_cpu()) Accelerator::of(device).run(PrimitiveOf<HostWork>({}), {}, {});
}

void run_now(const Primitive& primitive, TensorList inputs, TensorList outputs) {
  const Device device = common_device(inputs, outputs);
  std::optional<ObserverScope> unobserved;
  if (Observer::current() != nullptr) unobserved.emplace(nullptr);
  run_on_tensors(inputs, outputs, [&](Operands in, Operands out) {
    device.is_cpu() ? primitive.run(in, out) : Accelerator::of(device).run(primitive, in, out);
  });
}

}  // namespace taper
