#include "backends/compute/commands.h"

#include <cstring>

#include "core/check.h"

namespace taper::compute {
namespace {

// As `report_fault` in kernels/common.inc writes it. Checks count from 1.
struct Fault {
  float check;
  Words value;
  float unused;
};

}  // namespace

void Commands::begin_primitive(std::string_view origin) {
  origin_ = origin;
  scratch_used_ = 0;
}

bool Commands::try_to_add(const Primitive& primitive, Operands inputs, Operands outputs,
                          std::string_view origin) {
  const auto count = std::ssize(commands_);
  begin_primitive(origin);
  try {
    primitive.encode(*this, inputs, outputs);
    return true;
  } catch (const NoKernel&) {
    commands_.erase(commands_.begin() + count, commands_.end());
    return false;
  }
}

void Commands::submit() {
  Driver& driver = gpu_.driver();
  gpu_.with_room([&] { has_checks() ? driver.execute(commands_) : driver.enqueue(commands_); });
  raise_fault();
}

void Commands::raise_fault() const {
  if (checks_.empty()) return;
  Fault fault{};
  std::memcpy(&fault, fault_record_->host, sizeof(fault));
  if (fault.check == 0) return;
  std::memset(fault_record_->host, 0, sizeof(fault));
  const Check& check = checks_.at(size_t(fault.check) - 1);
  fail(check.origin, check.origin.empty() ? "" : ": ",
       check.complaint(int64_t(uint64_t{fault.value.high} << 32 | fault.value.low)));
}

void* Commands::scratch(size_t bytes) {
  constexpr int64_t kScratchAlignment = 256;
  bytes = round_up(int64_t(bytes), kScratchAlignment);
  if (scratch_.empty() || scratch_used_ + bytes > scratch_bytes_) {
    // Doubling bounds what the earlier blocks, which commands still name, add up to.
    const size_t grown = std::max(scratch_used_ + bytes, 2 * scratch_bytes_);
    scratch_.push_back(gpu_.allocate(grown));
    scratch_bytes_ = grown;
  }
  return scratch_.back().get() + std::exchange(scratch_used_, scratch_used_ + bytes);
}

int Commands::add_check(Complaint complaint) {
  if (!fault_record_) fault_record_ = gpu_.take_fault_record();
  checks_.push_back({origin_, std::move(complaint)});
  return int(checks_.size());
}

Binding Commands::fault_record() const { return {fault_record_->address, sizeof(Fault)}; }

}  // namespace taper::compute
