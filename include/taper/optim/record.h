// What the built-in optimizers' options and states have in common: each lists its fields once, and
// saving, loading, comparing and inheriting follow from that list.
#pragma once

#include <type_traits>

#include "taper/optim/optimizer.h"

namespace taper::optim::detail {

struct Fields;

class TAPER_API Record {
 public:
  virtual ~Record() = default;
  virtual Fields fields() = 0;

 protected:
  void read(taper::serialize::InputArchive& archive);
  void write(taper::serialize::OutputArchive& archive) const;
  bool equals(const Record& other) const;
  // Copies to `target` the fields that differ from those of `usual`. All three are of one type.
  void copy_changes(const Record& usual, Record& target) const;
};

template <class Derived, class Base>
class RecordOf : public Base, public Record {
 public:
  void serialize(taper::serialize::InputArchive& archive) override { read(archive); }
  void serialize(taper::serialize::OutputArchive& archive) const override { write(archive); }
  friend bool operator==(const Derived& a, const Derived& b) { return a.equals(b); }
};

template <class Derived>
using BuiltInState = RecordOf<Derived, OptimizerCloneableParamState<Derived>>;

template <class Derived>
class BuiltInOptions : public RecordOf<Derived, OptimizerCloneableOptions<Derived>> {
 public:
  double get_lr() const override { return static_cast<const Derived&>(*this).lr(); }
  void set_lr(double lr) override { static_cast<Derived&>(*this).lr(lr); }

 private:
  void override_in(OptimizerOptions& inherited) const override {
    auto* target = dynamic_cast<Derived*>(&inherited);
    if (target == nullptr) return;
    if constexpr (std::is_default_constructible_v<Derived>) {
      this->copy_changes(Derived(), *target);
    } else {
      this->copy_changes(Derived(/*lr=*/1e-3), *target);
    }
  }
};

}  // namespace taper::optim::detail
