#include "core/primitive.h"

#include <algorithm>
#include <memory>

#include "core/memory.h"
#include "core/tensor_impl.h"

namespace taper {
namespace {

constinit thread_local Observer* current_observer = nullptr;

}  // namespace

Observer* Observer::current() { return current_observer; }

ObserverScope::ObserverScope(Observer* observer)
    : previous_(std::exchange(current_observer, observer)) {}

ObserverScope::~ObserverScope() { current_observer = previous_; }

Operand read_operand(const TensorBase& tensor) {
  if (!tensor.defined()) return {};
  return {const_cast<void*>(tensor.const_data_ptr()), tensor.scalar_type(), tensor.sizes(),
          tensor.strides()};
}

Operand write_operand(const TensorBase& tensor) {
  tensor.impl().storage->write();
  return read_operand(tensor);
}

void detail::run_on_tensors(void (*run)(const void*, Operands, Operands), const void* primitive,
                            TensorList inputs, TensorList outputs) {
  if (std::ranges::all_of(outputs, [](const Tensor& output) { return output.numel() == 0; }))
    return;
  const Scratch space((inputs.size() + outputs.size()) * sizeof(Operand));
  auto* next = space.as<Operand>();
  const Operands in(next, inputs.size());
  const Operands out(next + inputs.size(), outputs.size());
  for (const Tensor& input : inputs) std::construct_at(next++, read_operand(input));
  for (const Tensor& output : outputs) std::construct_at(next++, write_operand(output));
  run(primitive, in, out);
}

}  // namespace taper
