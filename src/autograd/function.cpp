// The step behind a user's autograd::Function.
#include <cxxabi.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "autograd/node.h"
#include "core/check.h"

namespace taper::autograd {
namespace {

std::optional<size_t> place_in(const variable_list& tensors, const Tensor& tensor) {
  const auto found =
      std::ranges::find_if(tensors, [&](const Tensor& other) { return other.is_same(tensor); });
  if (!tensor.defined() || found == tensors.end()) return std::nullopt;
  return found - tensors.begin();
}

Tensor own_alias(const Tensor& result, const variable_list& arguments) {
  Tensor alias = untracked_alias(result);
  for (const Tensor& argument : arguments) {
    if (!argument.requires_grad() || !argument.is_alias_of(result)) continue;
    alias.impl().unseen_base =
        argument.impl().base ? argument.impl().base : argument.getIntrusivePtr();
  }
  return alias;
}

}  // namespace

// It has an input for each argument of forward, tensor or not.
class CustomStep final : public Step {
 public:
  using Derive = detail::CustomCall::Backward;

  CustomStep(const std::type_info& function, Derive derive, const variable_list& arguments)
      : Step(inputs_from(arguments)), function_(function), derive_(derive), context_(*this) {
    for (size_t i = 0; i < arguments.size(); ++i) {
      if (arguments[i].defined()) tensor_places_.push_back(i);
    }
  }

  std::string name() const override {
    const std::unique_ptr<char, void (*)(void*)> type(
        abi::__cxa_demangle(function_.name(), nullptr, nullptr, nullptr), std::free);
    return str("torch::autograd::CppNode<", type ? type.get() : function_.name(), ">");
  }

  AutogradContext& context() { return context_; }

  variable_list finish(const variable_list& arguments, variable_list results) {
    const bool is_tracked = Tracker::of(arguments) != nullptr;
    const variable_list returned = results;
    for (const Tensor& tensor : dirty_) {
      TAPER_CHECK(place_in(results, tensor), name(), " marked ", tensor,
                  " as dirty, so its forward must return it");
      if (is_tracked) check_overwritable(tensor);
      // Forward may have written through a pointer.
      tensor.impl().storage->write(tensor.impl().route);
    }
    for (Tensor& result : results) {
      const bool is_constant = !is_tracked || place_in(constants_, result);
      // Forward may return what has a place in the graph already.
      if (result.defined() && !place_in(dirty_, result)) result = own_alias(result, arguments);
      if (is_constant) {
        outputs.emplace_back(result);
      } else {
        add_output(shared_from_this(), result);
      }
    }
    for (const Tensor& tensor : to_save_) {
      const std::optional<size_t> output = place_in(returned, tensor);
      const bool is_own = output && (!place_in(arguments, tensor) || place_in(dirty_, tensor)) &&
                          results[*output].requires_grad();
      saved_.push_back(
          {KeptTensor(tensor), is_own ? Edge() : edge_of(tensor), is_own ? output : std::nullopt});
    }
    to_save_ = dirty_ = constants_ = {};
    return results;
  }

  void derive(Backward& pass) override {
    variable_list gradients;
    for (size_t i = 0; i < outputs.size(); ++i) {
      gradients.push_back(densified(gives_zeros_ ? pass.gradient_or_zeros(i) : pass.gradient(i)));
    }
    wanted_.clear();
    for (size_t i = 0; i < inputs.size(); ++i) wanted_.push_back(pass.wants(i));
    variable_list results = derive_(&context_, gradients);
    while (results.size() > inputs.size() && !results.back().defined()) results.pop_back();
    TAPER_CHECK(results.size() == inputs.size(), name(), " returned an incorrect number of ",
                "gradients: expected one for each of ", inputs.size(), " arguments, got ",
                results.size());
    for (size_t i = 0; i < results.size(); ++i) {
      if (!results[i].defined()) continue;
      TAPER_CHECK(std::ranges::count(tensor_places_, i) > 0, name(), " returned a gradient for ",
                  "argument ", i, ", which is no tensor; return an undefined one");
      if (pass.wants(i)) pass.give(i, std::move(results[i]));
    }
  }

  void release() override {
    for (Saved& saved : saved_) saved.kept.release();
  }

 private:
  friend AutogradContext;

  struct Saved {
    KeptTensor kept;
    Edge origin;
    std::optional<size_t> output;  // in place of an edge to this step, which would leak it
  };

  const std::type_info& function_;
  Derive derive_;
  AutogradContext context_;
  std::vector<size_t> tensor_places_;
  std::vector<bool> wanted_;  // by the pass that runs, if one does
  std::vector<Saved> saved_;
  bool gives_zeros_ = true;
  // What forward has told its context.
  variable_list to_save_;
  variable_list dirty_;
  variable_list constants_;
};

void AutogradContext::save_for_backward(variable_list tensors) {
  step_.to_save_ = std::move(tensors);
}

variable_list AutogradContext::get_saved_variables() const {
  variable_list tensors;
  for (const auto& [kept, origin, output] : step_.saved_) {
    tensors.push_back(
        kept.restore(step_, output ? Edge(step_.shared_from_this(), *output) : origin));
  }
  return tensors;
}

void AutogradContext::mark_dirty(const variable_list& inputs) { step_.dirty_ = inputs; }

void AutogradContext::mark_non_differentiable(const variable_list& outputs) {
  step_.constants_ = outputs;
}

void AutogradContext::set_materialize_grads(bool on) { step_.gives_zeros_ = on; }

bool AutogradContext::needs_input_grad(size_t index) const {
  TAPER_CHECK(index < step_.tensor_places_.size(), "expected the index of one of ",
              step_.tensor_places_.size(), " tensor arguments, got ", index);
  const size_t place = step_.tensor_places_[index];
  return step_.wanted_.empty() ? bool(step_.inputs[place].edge) : step_.wanted_[place];
}

namespace detail {

AutogradContext* CustomCall::start(const std::type_info& function, Backward backward) {
  step_ = std::make_shared<CustomStep>(function, backward, arguments_);
  return &step_->context();
}

variable_list CustomCall::finish(variable_list outputs) {
  return step_->finish(arguments_, std::move(outputs));
}

}  // namespace detail
}  // namespace taper::autograd
