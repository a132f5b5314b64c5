// Reading: what the archives from one file share, so that a module takes all its tensors or none.
#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "taper/serialize.h"

namespace taper::serialize {

class Reading {
 public:
  // Whether a file may hold tensors that the module does not read. An archive that its user reads
  // piece by piece may, since other things can lie beside the module.
  enum class Extras : uint8_t { kAllowed, kRefused };

  Reading(std::string source, bool has_device)
      : source_(std::move(source)), has_device_(has_device) {}

  static std::shared_ptr<Reading> of(const InputArchive& archive) { return archive.reading_; }

  // Calls `read`. If that throws or notes a mismatch, it undoes what was read, and throws. Inside
  // another such call, it leaves that to the outer one.
  void all_or_nothing(Extras extras, const std::function<void()>& read);

  // These three are for a module inside `all_or_nothing`, and only note what does not match.
  void expect_no_other_tensors(const InputArchive& archive);
  void read_like(const InputArchive& archive, const std::string& key, const Tensor& tensor);
  static InputArchive nested_or_empty(InputArchive& archive, const std::string& key);

  // The value, if there is one. It then counts as read.
  std::optional<IValue> take(const InputArchive& archive, const std::string& key);
  void assign(const Tensor& tensor, const Tensor& saved);

  // Inside `all_or_nothing`, says how to take back a change.
  void on_failure(std::function<void()> undo);

  // How an error begins.
  std::string context() const;

 private:
  struct Attempt {
    std::vector<std::function<void()>> undoings;
    std::vector<jit::NameModule> expected;  // by prefix
    std::string missing;
    std::string misshapen;
  };

  void check_matches(Extras extras) const;

  std::string source_;
  bool has_device_;
  std::set<std::string> read_;  // dotted names
  std::optional<Attempt> attempt_;
};

}  // namespace taper::serialize
