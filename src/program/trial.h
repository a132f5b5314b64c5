// Trial: a run that must leave no trace, so that the same call can be run again later.
#pragma once

#include <functional>

#include "core/containers.h"
#include "core/primitive.h"

namespace taper::program {

// While one lasts, the thread's programs and plans throw Effect in place of having one.
class Trial final : private Observer {
 public:
  // It is no Error, so that nothing on its way takes it for a fault of the program.
  struct Effect {};

  // `is_outside` tells whether a storage or container was there before the call.
  explicit Trial(std::function<bool(const void*)> is_outside);
  ~Trial() override;
  Trial(const Trial&) = delete;
  Trial& operator=(const Trial&) = delete;

  static bool is_running();

  // These do nothing unless one is running.
  static void before_effect();
  static void before_run(const Primitive& primitive, size_t input_count);
  static void before_write(const Storage& storage);
  // Call this before a program changes a container, in place of ivalue::note_change.
  static void note_change(const ivalue::Container& container, ivalue::Changes& changes);

 private:
  void observe(PrimitivePtr primitive, TensorList inputs, TensorList outputs) override;
  void begin_call(std::string_view /*description*/) override {}
  bool defers_kernels() const override { return false; }
  const std::byte* known_bytes(const std::shared_ptr<Storage>& storage) override;
  void depend_on(std::shared_ptr<const uint64_t> /*count*/) override {}

  std::function<bool(const void*)> is_outside_;
  ObserverScope scope_{this};
};

}  // namespace taper::program
