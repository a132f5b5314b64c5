#include "program/trial.h"

#include "core/tensor_impl.h"

namespace taper::program {
namespace {

// Trials do not nest, since only a user's op could call a model, and that is an effect.
constinit thread_local const Trial* running = nullptr;

}  // namespace

Trial::Trial(std::function<bool(const void*)> is_outside) : is_outside_(std::move(is_outside)) {
  running = this;
}

Trial::~Trial() { running = nullptr; }

bool Trial::is_running() { return running != nullptr; }

void Trial::before_effect() {
  if (is_running()) throw Effect();
}

// What has effects either checks its inputs, which can be repeated, or has none and draws numbers.
void Trial::before_run(const Primitive& primitive, size_t input_count) {
  if (primitive.traits().has_effects && input_count == 0) before_effect();
}

void Trial::before_write(const Storage& storage) {
  if (is_running() && (storage.belongs_to_model() || running->is_outside_(&storage)))
    throw Effect();
}

void Trial::note_change(const ivalue::Container& container, ivalue::Changes& changes) {
  if (is_running() && running->is_outside_(&container)) throw Effect();
  ivalue::note_change(container, changes);
}

void Trial::observe(PrimitivePtr primitive, TensorList inputs, TensorList outputs) {
  before_run(*primitive, inputs.size());
  for (const Tensor& output : outputs) before_write(*output.impl().storage);
}

const std::byte* Trial::known_bytes(const StoragePtr& storage) { return storage->read(); }

}  // namespace taper::program
