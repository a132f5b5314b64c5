// The graph that backward walks: steps, the edges between them, and the tensors that they keep.
#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "core/derivative.h"
#include "core/small_blocks.h"
#include "core/tensor_impl.h"
#include "taper/autograd.h"

namespace taper::autograd {

class Step;

// Where the gradient of a value goes: to an output of the step that made it. Dropping the last edge
// to a long chain of steps does not recurse.
struct Edge {
  Edge() = default;
  Edge(std::shared_ptr<Step> to, size_t index) : step(std::move(to)), output(index) {}
  Edge(const Edge&) = default;
  Edge(Edge&&) = default;
  Edge& operator=(Edge other) noexcept;
  ~Edge() {
    if (step.use_count() == 1) free_step();
  }

  explicit operator bool() const { return step != nullptr; }

  std::shared_ptr<Step> step;
  size_t output = 0;

 private:
  void free_step() noexcept;
};

// The values of a tensor as they were. It has no edge, so that a step can keep its own output.
class KeptTensor {
 public:
  KeptTensor() = default;
  explicit KeptTensor(const Tensor& tensor);

  // Throws if they were overwritten or released. In grad mode the result has the given origin.
  Tensor restore(const Step& user, Edge origin) const;
  void release() { alias_ = {}; }

 private:
  Tensor alias_;
  int64_t version_ = -1;
};

// Returns the gradient that takes the given one's place, or an undefined tensor.
using Hook = std::function<Tensor(const Tensor&)>;

class Step : public Node, public std::enable_shared_from_this<Step> {
 public:
  struct Input {
    Input(Edge origin, const Tensor& tensor) : edge(std::move(origin)), shape(tensor) {}

    Edge edge;  // null if it needs no gradient
    Shape shape;
    KeptTensor kept;
  };
  using Inputs = SmallVector<Input>;

  struct Output {
    explicit Output(const Tensor& tensor) : shape(tensor) {}

    Shape shape;
    KeptTensor kept;
    std::vector<Hook> hooks;  // a removed one is null
    // The tensor whose grad() gets this gradient: a leaf, or one that retains it.
    std::weak_ptr<TensorImpl> owner;
  };

  // Its inputs' edges are taken first, since that may make further steps.
  explicit Step(Inputs its_inputs);

  // Gives a gradient to each input that the pass wants.
  virtual void derive(Backward& pass) = 0;
  // How many of the inputs `derive` is about. The step overwrote the rest unread, so they get
  // zeros.
  virtual size_t derived_count() const { return inputs.size(); }
  // Frees what was kept, after a pass that does not retain the graph.
  virtual void release();

  // Larger than that of every step that it depends on.
  const uint64_t sequence;
  Inputs inputs;
  SmallVector<Output> outputs;
};

// What autograd knows of a tensor.
struct History {
  Edge edge;
  bool is_leaf = true;
  // For a view: the sequence number of its base's step, when the edge was set.
  uint64_t base_sequence = 0;
  Tensor grad;
};

History& history_of(TensorImpl& tensor);

// Null if the tensor requires no gradient.
Edge edge_of(const Tensor& tensor);

// The inputs of a step on these tensors, of which some may be undefined.
Step::Inputs inputs_from(TensorList tensors);

// Makes `edge` the origin of the tensor's values, and changes nothing else.
void set_origin(TensorImpl& tensor, Edge edge);

// Throws for a leaf that requires a gradient, for a view of one, and for an unseen view.
void check_overwritable(const Tensor& tensor);

// Adds an output to the step, and makes it the origin of the tensor, which the step wrote. If that
// is a view, its base gets a new origin too.
void add_output(const std::shared_ptr<Step>& step, const Tensor& tensor);

// Whether a tensor of this dtype can have a gradient.
inline bool is_differentiable(const Tensor& tensor) {
  return tensor.defined() && (tensor.is_floating_point() || tensor.is_complex());
}

// Whether nothing else can see the tensor's elements, so that a pass may change them.
bool is_sole_owner(const Tensor& tensor);

// A gradient that users' code may write to, view in any shape, or read through a pointer.
inline Tensor densified(const Tensor& gradient) {
  const bool is_plain = !gradient.defined() || is_dense(gradient.sizes(), gradient.strides());
  return is_plain ? gradient : gradient.contiguous();
}

// Lets `launch` and the view ops reach autograd from now on.
void install_tracker();

}  // namespace taper::autograd
