// Optimizers in archives, as libtorch lays them out:
//
//   pytorch_version                       "1.5.0"
//   state . KEY . FIELD
//   param_groups . param_groups/size
//                . param_groups/I . params/size
//                                 . params/J          KEY, a number as a string
//                                 . options . FIELD
#include <algorithm>

#include "core/check.h"
#include "frontend/optim/fields.h"
#include "frontend/reading.h"
#include "taper/containers.h"
#include "taper/optim/serialize.h"
#include "taper/serialize.h"

namespace taper::optim::detail {
namespace {

using taper::serialize::InputArchive;
using taper::serialize::OutputArchive;

constexpr const char* kLayoutVersion = "1.5.0";

// The fields are only read.
Fields fields_of(const Record& record) { return const_cast<Record&>(record).fields(); }

template <class T>
IValue boxed(const T* value) {
  return *value;
}
IValue boxed(const std::deque<Tensor>* list) { return List<Tensor>({list->begin(), list->end()}); }
IValue boxed(const std::monostate* /*unused*/) { return Tensor(); }

template <class T>
void unbox(const IValue& value, T* target) {
  *target = value.to<T>();
}
void unbox(const IValue& value, std::deque<Tensor>* list) {
  const std::vector<Tensor> tensors = value.toTensorVector();
  list->assign(tensors.begin(), tensors.end());
}
void unbox(const IValue& /*value*/, Unused /*unused*/) {}

IValue get(const Field& field) {
  return std::visit([](const auto* value) { return boxed(value); }, field.value);
}

void set(const Field& field, const IValue& value) {
  std::visit([&](auto* target) { unbox(value, target); }, field.value);
}

// For the values that fields have.
bool same(const IValue& a, const IValue& b) {
  if (a.tagKind() != b.tagKind()) return false;
  if (a.isTensor()) {
    const Tensor& first = a.toTensor();
    const Tensor& second = b.toTensor();
    return first.defined() && second.defined() ? first.equal(second) : first.is_same(second);
  }
  if (a.isList()) return std::ranges::equal(a.toListRef(), b.toListRef(), same);
  if (a.isTuple()) {
    return std::ranges::equal(a.toTupleRef().elements(), b.toTupleRef().elements(), same);
  }
  if (a.isString()) return a.toStringRef() == b.toStringRef();
  return a.isNone() || a.toScalar().toDouble() == b.toScalar().toDouble();
}

// Everything in a checkpoint that does not fit.
class Mismatches {
 public:
  template <class... Parts>
  void add(const Parts&... parts) {
    lines_ += str("\n  ", parts...);
  }

  void throw_if_any() const {
    TAPER_CHECK(lines_.empty(), "the checkpoint does not fit this optimizer:", lines_);
  }

 private:
  std::string lines_;
};

// `place` starts each line, as in "group 0: ".
void read_fields(InputArchive& archive, const Fields& fields, const std::string& place,
                 Mismatches& mismatches) {
  for (const Field& field : fields) {
    IValue value;
    if (!archive.try_read(field.name, value)) {
      if (!field.is_optional) mismatches.add(place, "missing ", field.name);
      continue;
    }
    try {
      set(field, value);
    } catch (const Error& error) {
      mismatches.add(place, field.name, ": ", error.what());
    }
  }
}

int64_t read_count(InputArchive& archive, const char* key) {
  Tensor count;
  archive.read(key, count);
  return count.item<int64_t>();
}

InputArchive read_nested(InputArchive& archive, const std::string& key) {
  InputArchive nested;
  archive.read(key, nested);
  return nested;
}

// Reads all of a checkpoint beside the optimizer, so that a mismatch changes nothing.
class Loader {
 public:
  Loader(InputArchive& archive, Optimizer& optimizer, OptimizerTypes types)
      : optimizer_(optimizer), types_(types), saved_states_(read_nested(archive, "state")) {
    InputArchive saved_groups = read_nested(archive, "param_groups");
    const int64_t saved = read_count(saved_groups, "param_groups/size");
    const int64_t present = std::ssize(optimizer.param_groups());
    if (saved != present) mismatches_.add("expected ", present, " parameter groups, got ", saved);
    for (int64_t i = 0; i < std::min(saved, present); ++i) {
      InputArchive saved_group = read_nested(saved_groups, str("param_groups/", i));
      read_group(saved_group, i);
    }
    mismatches_.throw_if_any();
  }

  // Exchanges what was read with what the optimizer has, so a second call undoes the first. The
  // options keep their addresses, since programs hold references to them.
  void exchange() {
    for (size_t i = 0; i < options_.size(); ++i) {
      OptimizerOptions& own = optimizer_.param_groups()[i].options();
      types_.assign_options(own, *std::exchange(options_[i], own.clone()));
    }
    for (auto& [key, state] : states_) {
      std::swap(optimizer_.state()[key], state);
      if (!optimizer_.state()[key]) optimizer_.state().erase(key);
    }
  }

 private:
  void read_group(InputArchive& archive, int64_t index) {
    const OptimizerParamGroup& group = optimizer_.param_groups()[index];
    InputArchive saved_options = read_nested(archive, "options");
    options_.push_back(group.options().clone());
    read_object(saved_options, *options_.back(), str("group ", index, ": "));

    const int64_t saved = read_count(archive, "params/size");
    const int64_t present = std::ssize(group.params());
    if (saved != present) {
      mismatches_.add("group ", index, ": expected ", present, " parameters, got ", saved);
    }
    int64_t elements = 0;
    for (const Tensor& parameter : group.params()) elements += parameter.numel();
    for (int64_t i = 0; i < std::min(saved, present); ++i) {
      IValue key;
      archive.read(str("params/", i), key);
      InputArchive saved_state;
      if (!saved_states_.try_read(key.toStringRef(), saved_state)) continue;
      const Tensor& parameter = group.params()[i];
      const std::string place = str("group ", index, ", parameter ", i, ": ");
      auto& state = states_[parameter.unsafeGetTensorImpl()] = types_.new_state();
      for (const Field& field : read_object(saved_state, *state, place)) {
        fit_tensors(field, parameter, elements, place);
      }
    }
  }

  // Gives the object's fields. A user's class has none, and reads itself.
  template <class Object>
  Fields read_object(InputArchive& archive, Object& object, const std::string& place) {
    auto* record = dynamic_cast<Record*>(&object);
    if (record == nullptr) {
      object.serialize(archive);
      return {};
    }
    Fields fields = record->fields();
    read_fields(archive, fields, place, mismatches_);
    for (const std::string& key : archive.keys()) {
      const auto is_named = [&](const Field& field) { return key == field.name; };
      if (std::ranges::none_of(fields, is_named)) mismatches_.add(place, "extra ", printable(key));
    }
    return fields;
  }

  // Checks the shapes of a field's tensors, and replaces each with a copy beside the parameter.
  void fit_tensors(const Field& field, const Tensor& parameter, int64_t group_elements,
                   const std::string& place) {
    const auto fit = [&](Tensor& tensor) {
      if (!tensor.defined()) return;
      IntArrayRef expected;
      if (field.extent == Extent::kParameter) expected = parameter.sizes();
      if (field.extent == Extent::kGroup) expected = group_elements;
      if (tensor.sizes() != expected) {
        return mismatches_.add(place, "misshapen ", field.name, ": expected ", expected, ", got ",
                               tensor.sizes());
      }
      tensor = tensor.detach().clone().to(parameter.device());
    };
    if (auto* const* tensor = std::get_if<Tensor*>(&field.value)) fit(**tensor);
    if (auto* const* list = std::get_if<std::deque<Tensor>*>(&field.value)) {
      std::ranges::for_each(**list, fit);
    }
  }

  Optimizer& optimizer_;
  OptimizerTypes types_;
  InputArchive saved_states_;
  Mismatches mismatches_;
  std::vector<std::unique_ptr<OptimizerOptions>> options_;
  Optimizer::States states_;
};

template <class Object>
void write_object(OutputArchive& archive, const std::string& key, const Object& object) {
  OutputArchive nested(archive.compilation_unit());
  object.serialize(nested);
  archive.write(key, nested);
}

void write_count(OutputArchive& archive, const char* key, size_t count) {
  archive.write(key, scalar_tensor(count, kLong));
}

}  // namespace

void Record::read(InputArchive& archive) {
  Mismatches mismatches;
  read_fields(archive, fields(), "", mismatches);
  mismatches.throw_if_any();
}

void Record::write(OutputArchive& archive) const {
  for (const Field& field : fields_of(*this)) {
    const IValue value = get(field);
    if (!value.isTensor() || value.toTensor().defined()) archive.write(field.name, value);
  }
}

bool Record::equals(const Record& other) const {
  return std::ranges::equal(fields_of(*this), fields_of(other), same, get, get);
}

void Record::copy_changes(const Record& usual, Record& target) const {
  const Fields own = fields_of(*this);
  const Fields usual_fields = fields_of(usual);
  const Fields target_fields = target.fields();
  for (size_t i = 0; i < own.size(); ++i) {
    const IValue value = get(own[i]);
    if (!same(value, get(usual_fields[i]))) set(target_fields[i], value);
  }
}

// libtorch's keys are addresses. Positions serve as well, and make the file reproducible.
void save_optimizer(OutputArchive& archive, const Optimizer& optimizer) {
  OutputArchive states(archive.compilation_unit());
  OutputArchive groups(archive.compilation_unit());
  write_count(groups, "param_groups/size", optimizer.param_groups().size());
  size_t position = 0;
  for (size_t index = 0; index < optimizer.param_groups().size(); ++index) {
    const OptimizerParamGroup& group = optimizer.param_groups()[index];
    OutputArchive entries(archive.compilation_unit());
    write_count(entries, "params/size", group.params().size());
    for (size_t i = 0; i < group.params().size(); ++i) {
      const std::string key = str(++position);
      entries.write(str("params/", i), IValue(key));
      const auto found = optimizer.state().find(group.params()[i].unsafeGetTensorImpl());
      if (found != optimizer.state().end() && found->second) {
        write_object(states, key, *found->second);
      }
    }
    write_object(entries, "options", group.options());
    groups.write(str("param_groups/", index), entries);
  }
  archive.write("pytorch_version", IValue(kLayoutVersion));
  archive.write("state", states);
  archive.write("param_groups", groups);
}

void load_optimizer(InputArchive& archive, Optimizer& optimizer, OptimizerTypes types) {
  IValue version;
  TAPER_CHECK(archive.try_read("pytorch_version", version) && same(version, kLayoutVersion),
              "expected an optimizer that libtorch 1.5 or later saved, got something else");
  const auto loader = std::make_shared<Loader>(archive, optimizer, types);
  loader->exchange();
  taper::serialize::Reading::of(archive)->on_failure([loader, presence = optimizer.presence()] {
    if (!presence.expired()) loader->exchange();
  });
}

}  // namespace taper::optim::detail
