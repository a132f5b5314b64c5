// Each step is one product with a packed weight, and a few vector kernels on rows that are in
// cache.
#include "backends/cpu/recurrence.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "backends/cpu/convolution.h"
#include "backends/cpu/copy.h"
#include "backends/cpu/element_kernels.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

using namespace kernels;

constexpr int64_t kGrainUnits = 1024;

// Applies element kernels to runs of `units` floats.
struct Units {
  int64_t units;

  void operator()(const ElementKernel& kernel, float* to, const float* a, const float* b = nullptr,
                  const float* c = nullptr) const {
    // Only kClamp, as relu, reads the parameters.
    kernel.float32[active_isa()]({.rows = 1,
                                  .columns = units,
                                  .output = to,
                                  .inputs = {{{a}, {b}, {c}}},
                                  .parameters = {0, HUGE_VAL}});
  }
};

// Writes runs of one row's trace, if there is one.
struct Trace {
  float* row;
  int64_t units;

  void operator()(int64_t run, const float* from, int64_t runs = 1) const {
    if (row != nullptr) std::copy_n(from, runs * units, row + run * units);
  }
};

// `gates` holds the sums for the input, forget, candidate and output gates, and is overwritten.
void step_lstm(const Trace& trace, float* gates, float* memory, float* hidden) {
  const int64_t units = trace.units;
  const Units apply{units};
  float* const input = gates;
  float* const forget = gates + units;
  float* const candidate = gates + 2 * units;
  float* const output = gates + 3 * units;
  Units{2 * units}(kSigmoid, gates, gates);
  apply(kTanh, candidate, candidate);
  apply(kSigmoid, output, output);
  trace(1, gates, 4);
  trace(5, memory);
  apply(kMultiply, candidate, candidate, input);
  apply(kMultiply, memory, memory, forget);
  apply(kAdd, memory, memory, candidate);
  apply(kTanh, hidden, memory);
  trace(6, hidden);
  apply(kMultiply, hidden, hidden, output);
}

// `gates` holds the hidden state's part of the reset, update and candidate gates, and is
// overwritten.
void step_gru(const Trace& trace, const float* input_gates, float* gates, float* hidden) {
  const int64_t units = trace.units;
  const Units apply{units};
  float* const candidate = gates + 2 * units;
  trace(4, candidate);
  Units{2 * units}(kAdd, gates, gates, input_gates);
  Units{2 * units}(kSigmoid, gates, gates);
  apply(kMultiply, candidate, candidate, gates);
  apply(kAdd, candidate, candidate, input_gates + 2 * units);
  apply(kTanh, candidate, candidate);
  trace(1, gates, 3);
  apply(kLerp, hidden, candidate, hidden, gates + units);
}

// Calls `step(first_row, batch)` for each step, from the last rows to the first if `descends`.
template <class Step>
void for_each_step(IntArrayRef batch_sizes, int64_t rows, bool descends, const Step& step) {
  const int64_t steps = std::ssize(batch_sizes);
  int64_t done = 0;
  for (int64_t i = 0; i < steps; ++i) {
    const int64_t batch = batch_sizes[descends ? steps - 1 - i : i];
    step(descends ? rows - done - batch : done, batch);
    done += batch;
  }
}

// A weight that multiplies contiguous rows.
class Product {
 public:
  explicit Product(const Operand& weight) : weight_(weight), packed_(weight.sizes, 1) {
    packed_.pack(weight);
  }

  // The residual may be null.
  void operator()(int64_t rows, float* from, const Operand& bias, float* residual,
                  float* to) const {
    const std::array<int64_t, 2> from_sizes{rows, weight_.size(1)};
    const std::array<int64_t, 2> from_strides{weight_.size(1), 1};
    const std::array<int64_t, 2> sizes{rows, weight_.size(0)};
    const std::array<int64_t, 2> strides{weight_.size(0), 1};
    convolve_dense(
        {.input = {from, kFloat, from_sizes, from_strides},
         .weight = weight_,
         .packed = &packed_,
         .bias = bias,
         .residual = residual != nullptr ? Operand{residual, kFloat, sizes, strides} : Operand{},
         .output = {to, kFloat, sizes, strides}});
  }

 private:
  Operand weight_;
  PackedWeight packed_;
};

class Recurrence {
 public:
  explicit Recurrence(const RecurrenceCall& call)
      : call_(call),
        gate_columns_(call.weight.size(0)),
        units_(gate_columns_ / gate_count(call.cell)),
        width_(call.weight.size(1)),
        input_gates_(call.input_gates, Staged::kRead, kFloat),
        output_(call.output, Staged::kWrite, kFloat),
        hidden_(call.last_hidden, Staged::kWrite, kFloat),
        memory_(call.last_memory, Staged::kWrite, kFloat),
        weight_(call.weight),
        gates_(call.first_hidden.size(0) * gate_columns_ * sizeof(float)),
        unprojected_(call.first_hidden.size(0) * units_ * sizeof(float)) {
    if (call.projection.present()) projection_.emplace(call.projection);
  }

  void run() const {
    copy(call_.first_hidden, *hidden_);
    if (call_.cell == Cell::kLstm) copy(call_.first_memory, *memory_);
    for_each_step(call_.batch_sizes, call_.output.size(0), call_.reverse,
                  [&](int64_t first_row, int64_t batch) { step(first_row, batch); });
    output_.commit();
    hidden_.commit();
    memory_.commit();
  }

 private:
  // Sequences that are not part of the step keep their state.
  void step(int64_t first_row, int64_t batch) const {
    auto* const hidden = hidden_->as<float>();
    float* const input_gates = input_gates_->as<float>() + first_row * gate_columns_;
    weight_(batch, hidden, call_.bias, call_.cell == Cell::kGru ? nullptr : input_gates,
            gates_.as<float>());
    float* const result = projection_ ? unprojected_.as<float>() : hidden;
    parallel_ranges(batch, kGrainUnits / units_, [&](int64_t begin, int64_t end) {
      for (int64_t row = begin; row < end; ++row) {
        float* const trace = call_.trace.present()
                                 ? call_.trace.as<float>() + (first_row + row) * call_.trace.size(1)
                                 : nullptr;
        apply_gates(row, {trace, units_}, input_gates + row * gate_columns_, result + row * units_);
      }
    });
    if (projection_) (*projection_)(batch, result, {}, nullptr, hidden);
    std::copy_n(hidden, batch * width_, output_->as<float>() + first_row * width_);
  }

  void apply_gates(int64_t row, const Trace& trace, const float* input_gates, float* result) const {
    float* const gates = gates_.as<float>() + row * gate_columns_;
    trace(0, result);
    if (call_.cell == Cell::kGru) return step_gru(trace, input_gates, gates, result);
    if (call_.cell == Cell::kLstm)
      return step_lstm(trace, gates, memory_->as<float>() + row * units_, result);
    Units{units_}(call_.cell == Cell::kTanh ? kTanh : kClamp, result, gates);
    trace(1, result);
  }

  const RecurrenceCall& call_;
  int64_t gate_columns_;
  int64_t units_;
  int64_t width_;
  Staged input_gates_;
  Staged output_;
  Staged hidden_;
  Staged memory_;
  Product weight_;
  std::optional<Product> projection_;
  Scratch gates_;
  Scratch unprojected_;
};

}  // namespace

void recur(const RecurrenceCall& call) { Recurrence(call).run(); }

void recur_backward(const RecurrenceGradients& call) {
  const int64_t gate_columns = call.weight.size(0);
  const int64_t units = call.weight.size(1);
  const std::array sizes{units, gate_columns};
  const std::array strides{call.weight.stride(1), call.weight.stride(0)};
  const Product transposed_weight({call.weight.data, kFloat, sizes, strides});
  const Operand& hidden_gates = call.cell == Cell::kGru ? call.hidden_gates : call.input_gates;
  const auto row_of = [](const Operand& matrix, int64_t row) {
    return matrix.present() ? matrix.as<float>() + row * matrix.size(1) : nullptr;
  };
  for_each_step(
      call.batch_sizes, call.output.size(0), !call.reverse, [&](int64_t first, int64_t batch) {
        parallel_ranges(batch, kGrainUnits / units, [&](int64_t begin, int64_t end) {
          for (int64_t i = begin; i < end; ++i) {
            TAPER_SIMD(derive_cell)(
                call.cell, {units, row_of(call.trace, first + i), row_of(call.output, first + i),
                            row_of(call.hidden, i), row_of(call.memory, i),
                            row_of(call.input_gates, first + i), row_of(hidden_gates, first + i)});
          }
        });
        transposed_weight(batch, row_of(hidden_gates, first), {}, row_of(call.hidden, 0),
                          row_of(call.hidden, 0));
      });
}

}  // namespace taper::cpu
