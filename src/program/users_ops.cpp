#include "program/users_ops.h"

#include <algorithm>
#include <cstring>

#include "core/containers.h"
#include "core/primitive.h"
#include "core/tensor_impl.h"
#include "program/trial.h"

namespace taper::program {
namespace {

// Whole storages are copied, so that the kernel sees the strides and the aliases that it would on
// the CPU.
class HostCopies {
 public:
  // That of the tensors that were copied, or else the running model's.
  Device device() const { return device_; }

  IValue to_host(const IValue& value) {
    const auto replace = [&](const IValue& leaf) -> ivalue::Replacement {
      if (leaf.isDevice()) return Device(kCPU);
      if (!leaf.isTensor() || !leaf.toTensor().defined() || leaf.toTensor().is_cpu()) return {};
      return copy_of(leaf.toTensor());
    };
    return ivalue::with_leaves_replaced(value, replace).value_or(value);
  }

  void write_back() {
    for (const auto& [original, copy, writes] : storages_) {
      if (copy->writes() == writes) continue;
      // Kernels call data_ptr() to read too, and a write to a weight would cost its plans.
      if (original->belongs_to_model() &&
          std::memcmp(transfer(*original, kCPU)->read(), copy->read(), copy->bytes()) == 0) {
        continue;
      }
      copy_bytes({kCPU, copy->write()}, {device_, original->write()}, copy->bytes());
    }
    for (const auto& [original, copy] : tensors_) {
      const bool is_resized = copy.impl().geometry != original.impl().geometry;
      if (is_resized) take_elements(original, on_device(copy));
    }
  }

  IValue to_device(const IValue& value) {
    const auto replace = [&](const IValue& leaf) -> ivalue::Replacement {
      if (!leaf.isTensor() || !leaf.toTensor().defined()) return {};
      return on_device(leaf.toTensor());
    };
    return ivalue::with_leaves_replaced(value, replace).value_or(value);
  }

 private:
  struct CopiedStorage {
    StoragePtr original;
    StoragePtr copy;
    uint64_t writes;  // of the copy, when it was made
  };

  Tensor copy_of(const Tensor& tensor) {
    if (!tensors_.empty()) common_device(tensor, tensors_.front().first);
    device_ = tensor.device();
    const StoragePtr& storage = tensor.impl().storage;
    auto found = std::ranges::find(storages_, storage, &CopiedStorage::original);
    if (found == storages_.end()) {
      const StoragePtr copy = transfer(*storage, kCPU);
      found = storages_.insert(found, {storage, copy, copy->writes()});
    }
    return tensors_
        .emplace_back(tensor, tensor_on(found->copy, tensor.scalar_type(), tensor.impl().geometry))
        .second;
  }

  // A view of a copy becomes that view of the original.
  Tensor on_device(const Tensor& tensor) {
    const StoragePtr& storage = tensor.impl().storage;
    const auto found = std::ranges::find(storages_, storage, &CopiedStorage::copy);
    return found == storages_.end()
               ? tensor.to(device_)
               : tensor_on(found->original, tensor.scalar_type(), tensor.impl().geometry);
  }

  Device device_ = default_device();
  std::vector<CopiedStorage> storages_;
  std::vector<std::pair<Tensor, Tensor>> tensors_;  // each original, and its copy
};

}  // namespace

IValue call_users_op(const Op& op, ArrayRef<IValue> arguments) {
  if (is_recording()) throw ValueNeeded();
  Trial::before_effect();
  if constexpr (!kHasAccelerators) return (*op.closure)(arguments.data());
  HostCopies copies;
  std::vector<IValue> on_host;
  on_host.reserve(arguments.size());
  for (const IValue& argument : arguments) on_host.push_back(copies.to_host(argument));
  if (copies.device().is_cpu()) return (*op.closure)(arguments.data());

  count_fallback(copies.device());
  const DefaultDeviceScope scope(kCPU);
  const IValue result = (*op.closure)(on_host.data());
  copies.write_back();
  return copies.to_device(result);
}

}  // namespace taper::program
