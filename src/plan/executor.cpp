#include "plan/executor.h"

#include <algorithm>
#include <atomic>
#include <span>

#include "core/accelerator.h"
#include "program/interpreter.h"

namespace taper::plan {

using program::Frame;
using program::Instruction;
using Code = std::span<const Instruction>;

// A run of instructions of one block.
class Region {
 public:
  struct Split;

  Region(const program::Function& function, Code code, Workspace& workspace)
      : function_(function),
        code_(code),
        workspace_(workspace),
        planner_([this](const std::vector<IValue>& inputs) { return record(inputs); }, workspace) {
    collect_registers(code);
    std::ranges::sort(registers_);
    registers_.erase(std::unique(registers_.begin(), registers_.end()), registers_.end());
  }

  Code code() const { return code_; }
  Split* split() const { return published_.load(std::memory_order_acquire); }

  // False, with the frame unchanged, if there is no plan.
  bool try_run(Frame& frame, Profiler* profiler) {
    if (split() != nullptr || code_.empty()) return false;
    const std::vector<IValue> inputs = save(frame);
    std::optional<std::vector<IValue>> outputs = planner_.try_run(inputs, profiler);
    if (!outputs) return false;
    for (size_t i = 0; i < inputs.size(); i += 2) frame.registers[inputs[i].toInt()] = {};
    restore(std::move(*outputs), frame);
    return true;
  }

 private:
  void collect_registers(Code code) {
    for (const Instruction& instruction : code) {
      for (const program::Slot input : instruction.inputs) {
        if (!input.is_constant) registers_.push_back(input.index);
      }
      registers_.insert(registers_.end(), instruction.outputs.begin(), instruction.outputs.end());
      for (const program::Block& block : instruction.blocks) collect_registers(block);
    }
  }

  // The number and the value of each of the region's registers that holds something. The
  // interpreter empties a register after its last use, so these are what goes in, and later what
  // comes out.
  std::vector<IValue> save(const Frame& frame) const {
    std::vector<IValue> pairs;
    for (const uint32_t index : registers_) {
      if (frame.registers[index].isNone()) continue;
      pairs.emplace_back(index);
      pairs.push_back(frame.registers[index]);
    }
    return pairs;
  }

  static void restore(std::vector<IValue> pairs, Frame& frame) {
    for (size_t i = 0; i < pairs.size(); i += 2)
      frame.registers[pairs[i].toInt()] = std::move(pairs[i + 1]);
  }

  std::vector<IValue> record(const std::vector<IValue>& inputs);

  const program::Function& function_;
  Code code_;
  Workspace& workspace_;
  Planner planner_;
  std::vector<uint32_t> registers_;
  std::unique_ptr<Split> split_;
  std::atomic<Split*> published_{nullptr};
};

struct Region::Split {
  Region before;
  const Instruction& barrier;
  Region after;
};

// Only one thread at a time records for a workspace.
std::vector<IValue> Region::record(const std::vector<IValue>& inputs) {
  Frame frame(function_);
  restore(inputs, frame);
  program::Interpreter interpreter;
  for (size_t i = 0; i < code_.size(); ++i) {
    try {
      interpreter.execute(code_[i], frame);
    } catch (const ValueNeeded&) {
      if (split_) throw;
      // NOLINTNEXTLINE(modernize-make-unique): a Region cannot be moved into place
      split_.reset(new Split{{function_, code_.first(i), workspace_},
                             code_[i],
                             {function_, code_.subspan(i + 1), workspace_}});
      published_.store(split_.get(), std::memory_order_release);
      throw;
    }
  }
  return save(frame);
}

// One call, on one thread.
class Executor::Call final : public program::Interpreter {
 public:
  Call(Executor& executor, Profiler* profiler) : executor_(executor), profiler_(profiler) {}

 private:
  void run_block(const program::Block& block, Frame& frame) override {
    if (!block.empty()) run_region(*region_for(block, frame), frame);
  }

  IValue run_callee(const Instruction& instruction, ArrayRef<IValue> arguments) override {
    const auto lock = executor_.workspace_.hold_weights();
    if (profiler_ == nullptr) return instruction.callee->call(arguments);
    IValue result;
    profiler_->time(default_device(), [&] { result = instruction.callee->call(arguments); }).name =
        "interpreted " + instruction.name;
    return result;
  }

  void run_region(Region& whole, Frame& frame) {
    Region* region = &whole;
    while (!region->try_run(frame, profiler_)) {
      Region::Split* split = region->split();
      if (split == nullptr) {
        for (const Instruction& instruction : region->code()) execute(instruction, frame);
        return;
      }
      run_region(split->before, frame);
      execute(split->barrier, frame);
      region = &split->after;
    }
  }

  std::shared_ptr<Region> region_for(const program::Block& block, const Frame& frame) {
    const std::pair key(&block, frame.module);
    {
      const std::shared_lock lock(executor_.mutex_);
      const auto found = executor_.regions_.find(key);
      if (found != executor_.regions_.end()) return found->second;
    }
    auto region = std::make_shared<Region>(frame.function, block, executor_.workspace_);
    const std::lock_guard lock(executor_.mutex_);
    // A program that calls a new copy of a module each time would add regions without end.
    constexpr size_t kMostRegions = 8192;
    if (executor_.regions_.size() >= kMostRegions) executor_.regions_.clear();
    return executor_.regions_.try_emplace(key, std::move(region)).first->second;
  }

  Executor& executor_;
  Profiler* profiler_;
};

Executor::Executor() = default;
Executor::~Executor() = default;

std::vector<IValue> Executor::run(const program::Function& function, std::vector<IValue> inputs,
                                  Profile* profile) {
  std::optional<Profiler> profiler;
  if (profile != nullptr) profiler.emplace(*profile);
  return Call(*this, profiler ? &*profiler : nullptr).call(function, std::move(inputs));
}

std::vector<IValue> Executor::interpret(const program::Function& function,
                                        std::vector<IValue> inputs) {
  const auto lock = workspace_.hold_weights();
  return program::Interpreter().call(function, std::move(inputs));
}

}  // namespace taper::plan
