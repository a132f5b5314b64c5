#include "core/primitive.h"

#include <algorithm>
#include <memory>

#include "core/check.h"
#include "core/tensor_impl.h"

namespace taper {
namespace {

constinit thread_local Observer* current_observer = nullptr;

std::vector<Tensor> parts_of(TensorList tensors, int64_t part) {
  std::vector<Tensor> parts = tensors.vec();
  for (Tensor& tensor : parts) {
    if (tensor.defined() && tensor.is_complex()) tensor = complex_part(tensor, part);
  }
  return parts;
}

Operand operand_at(const std::byte* bytes, const TensorImpl& tensor) {
  return {const_cast<std::byte*>(bytes) + tensor.geometry.offset * elementSize(tensor.dtype),
          tensor.dtype, tensor.geometry.sizes, tensor.geometry.strides};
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

void detail::run_on_tensors(void (*run)(const void*, Operands, Operands), const void* primitive,
                            TensorList inputs, TensorList outputs) {
  const auto is_empty = [](const Tensor& output) {
    return !output.defined() || output.numel() == 0;
  };
  if (std::ranges::all_of(outputs, is_empty)) return;
  InlineVector<Operand, 4> operands;
  operands.reserve(inputs.size() + outputs.size());
  for (const Tensor& input : inputs) operands.push_back(read_operand(input));
  for (const Tensor& output : outputs) operands.push_back(write_operand(output));
  run(primitive, {operands.data(), inputs.size()},
      {operands.data() + inputs.size(), outputs.size()});
}

bool detail::any_is_complex(TensorList inputs, TensorList outputs) {
  const auto is_complex = [](const Tensor& tensor) {
    return tensor.defined() && tensor.is_complex();
  };
  return std::ranges::any_of(inputs, is_complex) || std::ranges::any_of(outputs, is_complex);
}

void detail::launch_on_parts(const PrimitivePtr& primitive, TensorList inputs, TensorList outputs) {
  TAPER_CHECK(primitive->traits().is_linear && inputs[0].is_complex() && outputs[0].is_complex(),
              "taper has no ", primitive->traits().name, " for complex tensors; use view_as_real");
  for (const int64_t part : {0, 1}) {
    launch_erased(primitive, parts_of(inputs, part), parts_of(outputs, part));
  }
}

void detail::launch_erased(const PrimitivePtr& primitive, TensorList inputs, TensorList outputs) {
  if (current_observer != nullptr) current_observer->observe(primitive, inputs, outputs);
  if (is_recording()) return;
  const auto write = [&] { run_now(*primitive, inputs, outputs); };
  Tracker* const tracker = Tracker::of(inputs, outputs);
  tracker != nullptr ? tracker->track(primitive, inputs, outputs, std::cref(write)) : write();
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
  struct Call {
    const Primitive& primitive;
    Device device;
  };
  const auto run = [](const void* erased, Operands in, Operands out) {
    const auto& [what, where] = *static_cast<const Call*>(erased);
    where.is_cpu() ? what.run(in, out) : Accelerator::of(where).run(what, in, out);
  };
  const Call call{primitive, common_device(inputs, outputs)};
  const ObserverScope unobserved(nullptr);
  detail::run_on_tensors(run, &call, inputs, outputs);
}

}  // namespace taper
