// Commands: what some primitives come to on a GPU, with the memory and the checks that they need.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "backends/compute/gpu.h"
#include "core/primitive.h"

namespace taper::compute {

// Throws NoKernel unless the condition holds.
inline void require(bool condition) {
  if (!condition) throw NoKernel();
}

// From an operand's first element to its last.
inline size_t spanned_bytes(const Operand& operand) {
  return extent(operand.sizes, operand.strides) * elementSize(operand.dtype);
}

class Commands {
 public:
  // The message for a check that failed on this value.
  using Complaint = std::function<std::string(int64_t)>;

  // Commands that will be replayed take no step whose effect differs from run to run.
  explicit Commands(Gpu& gpu, bool will_be_replayed = false)
      : gpu_(gpu), will_be_replayed_(will_be_replayed) {}

  // False, with nothing added, if there is no kernel. `origin` goes before the message of a fault.
  bool try_to_add(const Primitive& primitive, Operands inputs, Operands outputs,
                  std::string_view origin = {});

  // It waits only if there are checks.
  void submit();
  // After the commands have run: throws if a check failed.
  void raise_fault() const;
  bool has_checks() const { return !checks_.empty(); }
  std::span<const Command> list() const { return commands_; }

  // The rest is for the encoders.
  Gpu& gpu() const { return gpu_; }
  const Limits& limits() const { return gpu_.driver().limits(); }
  bool will_be_replayed() const { return will_be_replayed_; }
  void add(const Command& command) { commands_.push_back(command); }
  void begin_primitive(std::string_view origin = {});
  // Memory for the current primitive alone.
  void* scratch(size_t bytes);
  // Gives the number that a kernel reports through `fault_record`.
  int add_check(Complaint complaint);
  Binding fault_record() const;

 private:
  struct Check {
    std::string_view origin;
    Complaint complaint;
  };

  Gpu& gpu_;
  bool will_be_replayed_;
  std::vector<Command> commands_;
  std::vector<Check> checks_;
  std::string_view origin_;
  std::shared_ptr<const Mapping> fault_record_;
  std::vector<Memory> scratch_;  // the last is the largest, and the one in use
  size_t scratch_bytes_ = 0;
  size_t scratch_used_ = 0;
};

}  // namespace taper::compute
