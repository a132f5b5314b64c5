// Formula: what an elementwise op computes, apart from where the result goes.
//
//   Formula formula(Typing::kNumeric, {self, a, b});
//   formula.apply(kAdd, {self, formula.apply(kMultiply, {a, b})});
//
// It broadcasts, promotes and lays out the result, and launches all its steps as one primitive.
// Complex numbers take another way, through complex_chain.h.
#pragma once

#include <array>
#include <optional>
#include <span>

#include "backends/cpu/element_kernels.h"
#include "ops/promotion.h"

namespace taper {

// How the dtype that an op works in follows from `result_type` of its terms. A kernel that has no
// function for that dtype rejects it.
enum class Typing : uint8_t {
  kCommon,
  kNumeric,    // rejects bool
  kFloating,   // takes float32 for bool and integers
  kPredicate,  // the result is bool
};

class Formula {
 public:
  using Parameters = std::array<double, 2>;
  static constexpr size_t kMostTensors = 6;

  // A number, one of the formula's tensors, or the result of an earlier step.
  struct Argument {
    template <class T>
      requires std::is_convertible_v<const T&, Term>
    Argument(const T& value) : term(value) {}
    Argument(cpu::Chain::Source result) : step(result) {}

    Term term = 0;
    std::optional<cpu::Chain::Source> step;
  };

  // `terms` holds every tensor that the steps use, in the order in which they decide the strides.
  Formula(Typing typing, Terms terms);
  Formula(ScalarType dtype, Terms terms);
  // One step that takes all the terms.
  Formula(const cpu::ElementKernel& kernel, Typing typing, Terms terms, Parameters parameters = {});
  Formula(Formula&& other) noexcept;
  ~Formula();

  ScalarType dtype() const { return dtype_; }

  // The last step gives the result. With no steps, the result is the first tensor.
  Argument apply(const cpu::ElementKernel& kernel, std::initializer_list<Argument> arguments,
                 Parameters parameters = {});
  // Limits `self` to bounds that the dtype must be able to hold.
  void apply_clamp(const Tensor& self, const std::optional<Scalar>& low,
                   const std::optional<Scalar>& high,
                   const cpu::ElementKernel& clamp = cpu::kernels::kClamp);

  // Numbers and 0-d tensors are otherwise rounded to a 16-bit floating-point dtype before use.
  void keep_scalar_precision() { keeps_scalar_precision_ = isFloatingType(dtype_); }
  // For the ops whose results PyTorch does not lay out like their inputs.
  void make_contiguous() { contiguous_ = true; }

  Tensor evaluate() &&;
  // Writes the result into `self`, which any of the terms may overlap.
  void assign_to(const Tensor& self) &&;

 private:
  TensorList inputs() const { return {inputs_.data(), input_count_}; }
  std::span<Tensor> own_inputs() { return {inputs_.data(), input_count_}; }
  cpu::Chain::Source source_of(const Term& term);
  size_t place_of(const Tensor& tensor) const;
  void check_kernel(const cpu::ElementKernel& kernel) const;
  Dims result_sizes() const;
  // The input whose shape the result has, if all are contiguous, need no converting or moving, and
  // at most repeat along its first dimensions. That spares small ops most of their time.
  const Tensor* plain_lead() const;
  Tensor evaluate_in_general();
  void round_terms();
  void launch_into(const Tensor& output);

  ScalarType dtype_;
  ScalarType result_dtype_;
  bool keeps_scalar_precision_ = false;
  bool contiguous_ = false;
  std::array<Tensor, kMostTensors> inputs_;
  size_t input_count_ = 0;
  cpu::Chain chain_;
};

}  // namespace taper
