// Matrix products.
#include <algorithm>

#include "backends/blas/product.h"
#include "backends/compute/encoders.h"
#include "core/check.h"
#include "core/tensor_impl.h"
#include "ops/convolution_primitive.h"
#include "ops/convolve.h"
#include "ops/own_derivative.h"
#include "ops/row.h"
#include "taper/ops/complex.h"
#include "taper/ops/linear_algebra.h"

namespace taper {
namespace {

// Of left times right, plus a bias if there is a third input.
struct ProductDerivative {
  static Kept kept(Places wanted) { return Convolution::kept(wanted); }

  static void derive(Backward& pass) {
    const Tensor& gradient = pass.gradient();
    pass.give_if_wanted(
        0, [&] { return product_like(pass.input_shape(0), gradient, pass.input(1).mT()); });
    pass.give_if_wanted(
        1, [&] { return product_like(pass.input_shape(1), pass.input(0).mT(), gradient); });
    if (pass.input_count() > 2 && pass.wants(2)) pass.give(2, bias_gradient(gradient));
  }
};

struct BatchedProduct : ProductDerivative {
  static constexpr PrimitiveTraits kTraits{.name = "batched product"};

  static void run(Operands inputs, Operands outputs) {
    cpu::multiply_batches(inputs[0], inputs[1], outputs[0]);
  }

  static void encode(compute::Commands& commands, Operands inputs, Operands outputs) {
    compute::multiply_batches(commands, inputs[0], inputs[1], outputs[0]);
  }
  static double flops(Operands inputs, Operands outputs) {
    return 2 * double(outputs[0].numel()) * double(inputs[0].size(-1));
  }
};

struct LibraryProduct : ProductDerivative {
  static constexpr PrimitiveTraits kTraits{.name = "library product"};
  const blas::Library* library;

  void run(Operands inputs, Operands outputs) const {
    if (blas::kOpensBlas) blas::multiply(*library, inputs[0], inputs[1], inputs[2], outputs[0]);
  }
};

// The user's BLAS, if it serves this product. A plan keeps its fused kernels.
const blas::Library* library_for(const Tensor& output) {
  if (is_recording() || !output.is_cpu() || !output.is_floating_point()) return nullptr;
  return blas::chosen_blas();
}

IntArrayRef leading(const Tensor& tensor, int64_t dropped) {
  return tensor.sizes().slice(0, tensor.dim() - dropped);
}

Dims joined(IntArrayRef first, IntArrayRef second) {
  Dims sizes = first;
  for (const int64_t size : second) sizes.push_back(size);
  return sizes;
}

void check_rank(const Tensor& left, int64_t left_rank, const Tensor& right, int64_t right_rank) {
  TAPER_CHECK(left.dim() == left_rank && right.dim() == right_rank, "expected operands with ",
              left_rank, " and ", right_rank, " dimensions, got ", left, " and ", right);
}

// `multiply` is a product of real tensors.
template <class Multiply>
Tensor multiply_complex(const Tensor& left, const Tensor& right, const Multiply& multiply) {
  return complex(multiply(real(left), real(right)) - multiply(imag(left), imag(right)),
                 multiply(real(left), imag(right)) + multiply(imag(left), real(right)));
}

// input [..., depth] times the transpose of weight [columns, depth], plus an optional bias
// [columns].
Tensor multiply_rows(const Tensor& input, const Tensor& weight, const Tensor& bias) {
  check_product_dtypes(input, weight, bias);
  TAPER_CHECK(input.size(-1) == weight.size(1), "cannot multiply ", input.sizes(), " by ",
              weight.t().sizes());
  const Dims sizes = joined(leading(input, 1), {weight.size(0)});
  if (weight.size(1) == 0) {
    Tensor product = with_zero_gradient({input, weight}, zeros(sizes, input.options()));
    return bias.defined() ? product.copy_(bias) : product;
  }
  if (input.is_complex()) {
    const Tensor product = multiply_complex(
        input, weight, [](const Tensor& a, const Tensor& b) { return multiply_rows(a, b, {}); });
    return bias.defined() ? product + bias : product;
  }
  const int64_t rows = element_count(leading(input, 1));
  const Tensor output = new_tensor({rows, weight.size(0)}, input.options());
  const bool is_matrix = input.dim() == 2;
  const Tensor matrix = is_matrix ? input : input.reshape({rows, weight.size(1)});
  if (const blas::Library* library = library_for(output)) {
    launch(LibraryProduct{{}, library}, {matrix, weight.t(), bias}, {output});
  } else {
    launch(Convolution{.kernels = Convolution::kDense}, {matrix, weight, {}, bias, {}}, {output});
  }
  return is_matrix ? output : output.view(sizes);
}

Tensor multiply_batches(const Tensor& left, const Tensor& right) {
  check_product_dtypes(left, right);
  TAPER_CHECK(left.size(-1) == right.size(-2), "cannot multiply ", left.sizes(), " by ",
              right.sizes());
  if (leading(left, 2) != leading(right, 2)) {
    const Dims batch = broadcast_sizes(leading(left, 2), leading(right, 2));
    return multiply_batches(left.expand(joined(batch, {left.size(-2), left.size(-1)})),
                            right.expand(joined(batch, {right.size(-2), right.size(-1)})));
  }
  Dims sizes = left.sizes();
  sizes.back() = right.sizes().back();
  if (left.size(-1) == 0) return with_zero_gradient({left, right}, zeros(sizes, left.options()));
  if (left.is_complex()) return multiply_complex(left, right, multiply_batches);
  Tensor output = new_tensor(sizes, left.options());
  if (const blas::Library* library = library_for(output)) {
    launch(LibraryProduct{{}, library}, {left, right, {}}, output);
  } else {
    launch(BatchedProduct{}, {left, right}, output);
  }
  return output;
}

bool is_one(const Scalar& number) { return number.toDouble() == 1; }

// beta * self + alpha * product. With a beta of 0, not even a NaN in self counts.
Tensor scale_and_add(const Tensor& self, const Tensor& product, const Scalar& beta,
                     const Scalar& alpha) {
  check_product_dtypes(product, product, self);
  const Tensor addend = self.expand(product.sizes());
  const auto scaled = [&](const Tensor& tensor, const Scalar& factor) {
    if (is_one(factor)) return tensor;
    return mul(tensor, isIntegralType(tensor.dtype(), true) ? Scalar(factor.toLong()) : factor);
  };
  if (beta.toDouble() == 0) return scaled(product, alpha);
  return add(scaled(product, alpha), scaled(addend, beta));
}

}  // namespace

Tensor linear(const Tensor& input, const Tensor& weight, const std::optional<Tensor>& bias) {
  TAPER_CHECK(input.dim() >= 1 && (weight.dim() == 1 || weight.dim() == 2),
              "expected an input [..., features] and a weight [outputs, features], got ", input,
              " and ", weight);
  const Tensor addend = bias.value_or(Tensor());
  if (weight.dim() == 2 && (!addend.defined() || addend.sizes() == leading(weight, 1))) {
    return multiply_rows(input, weight, addend);
  }
  const Tensor product = matmul(input, weight.t());
  return addend.defined() ? scale_and_add(addend, product, 1, 1) : product;
}

Tensor linear(const Tensor& input, const Tensor& weight) { return linear(input, weight, {}); }

Tensor matmul(const Tensor& self, const Tensor& other) {
  TAPER_CHECK(self.dim() > 0 && other.dim() > 0,
              "expected operands with at least 1 dimension, got ", self, " and ", other);
  if (other.dim() == 1) return multiply_rows(self, other.unsqueeze(0), {}).squeeze(-1);
  // A plan packs the weight of a product of rows. Eagerly, transposing it would only cost time.
  const bool is_eager_pair = self.dim() == 2 && self.is_cpu() && !is_recording();
  if (other.dim() == 2 && !is_eager_pair) return multiply_rows(self, other.t(), {});
  if (self.dim() == 1) return multiply_batches(self.unsqueeze(0), other).squeeze(-2);
  return multiply_batches(self, other);
}

Tensor dot(const Tensor& self, const Tensor& tensor) {
  check_rank(self, 1, tensor, 1);
  return matmul(self, tensor);
}

Tensor mv(const Tensor& self, const Tensor& vec) {
  check_rank(self, 2, vec, 1);
  return matmul(self, vec);
}

Tensor mm(const Tensor& self, const Tensor& mat2) {
  check_rank(self, 2, mat2, 2);
  return matmul(self, mat2);
}

Tensor bmm(const Tensor& self, const Tensor& mat2) {
  check_rank(self, 3, mat2, 3);
  TAPER_CHECK(self.size(0) == mat2.size(0), "expected equal batch sizes, got ", self, " and ",
              mat2);
  return matmul(self, mat2);
}

Tensor outer(const Tensor& self, const Tensor& vec2) {
  check_rank(self, 1, vec2, 1);
  return mul(self.unsqueeze(1), vec2);
}

Tensor addmm(const Tensor& self, const Tensor& mat1, const Tensor& mat2, const Scalar& beta,
             const Scalar& alpha) {
  check_rank(mat1, 2, mat2, 2);
  if (is_one(beta) && is_one(alpha)) return linear(mat1, mat2.t(), self);
  return scale_and_add(self, mm(mat1, mat2), beta, alpha);
}

Tensor baddbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, const Scalar& beta,
               const Scalar& alpha) {
  return scale_and_add(self, bmm(batch1, batch2), beta, alpha);
}

namespace {

// The order of a chain's products that takes the fewest multiplications.
class CheapestOrder {
 public:
  explicit CheapestOrder(TensorList factors)
      : factors_(factors), splits_(factors.size(), std::vector<Split>(factors.size())) {
    for (size_t last = 1; last < factors.size(); ++last) {
      for (size_t first = last; first-- > 0;) splits_[first][last] = best_split(first, last);
    }
  }

  Tensor multiply(size_t first, size_t last) const {
    if (first == last) return factors_[first];
    const size_t middle = splits_[first][last].last_on_left;
    return matmul(multiply(first, middle), multiply(middle + 1, last));
  }

 private:
  struct Split {
    double cost = 0;
    size_t last_on_left = 0;
  };

  Split best_split(size_t first, size_t last) const {
    const auto extent = [&](size_t index, int64_t dim) {
      return factors_[index].dim() == 2 ? double(factors_[index].size(dim)) : 1;
    };
    Split best{HUGE_VAL};
    for (size_t middle = first; middle < last; ++middle) {
      const double cost = splits_[first][middle].cost + splits_[middle + 1][last].cost +
                          extent(first, 0) * double(factors_[middle].size(-1)) * extent(last, 1);
      // PyTorch breaks a tie to the right only among three factors.
      if (cost < best.cost || (cost == best.cost && factors_.size() == 3)) best = {cost, middle};
    }
    return best;
  }

  TensorList factors_;
  std::vector<std::vector<Split>> splits_;  // by the first and the last factor
};

}  // namespace

Tensor linalg_multi_dot(TensorList tensors) {
  TAPER_CHECK(tensors.size() >= 2, "expected at least two tensors, got ", tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    const bool is_end = i == 0 || i + 1 == tensors.size();
    TAPER_CHECK(tensors[i].dim() == 2 || (is_end && tensors[i].dim() == 1),
                "expected matrices, or a vector at either end, got ", tensors[i]);
  }
  return CheapestOrder(tensors).multiply(0, tensors.size() - 1);
}

namespace {

constexpr std::array kRows{
    op<addmm>("aten::addmm", "self, mat1, mat2, *, beta=1, alpha=1"),
    op<baddbmm>("aten::baddbmm", "self, batch1, batch2, *, beta=1, alpha=1"),
    op<bmm>("aten::bmm", "self, mat2"),
    op<dot>("aten::dot", "self, tensor"),
    op<Tensor(const Tensor&, const Tensor&, const std::optional<Tensor>&), linear>(
        "aten::linear", "input, weight, bias=None"),
    op<matmul>("aten::matmul", "self, other"),
    op<mm>("aten::mm", "self, mat2"),
    op<mv>("aten::mv", "self, vec"),
    op<outer>("aten::outer", "self, vec2"),
    op<outer>("aten::ger", "self, vec2"),
    op<matmul>("aten::linalg_matmul", "self, other"),
    op<vdot>("aten::vdot", "self, other"),
    op<addbmm>("aten::addbmm", "self, batch1, batch2, *, beta=1, alpha=1"),
    op<inner>("aten::inner", "self, other"),
    op<linalg_vecdot>("aten::linalg_vecdot", "x, y, *, dim=-1"),
    op<kron>("aten::kron", "self, other"),
    op<linalg_multi_dot>("aten::linalg_multi_dot", "tensors"),
};

}  // namespace

Tensor vdot(const Tensor& self, const Tensor& other) { return dot(conj(self), other); }

Tensor addbmm(const Tensor& self, const Tensor& batch1, const Tensor& batch2, const Scalar& beta,
              const Scalar& alpha) {
  return scale_and_add(self, bmm(batch1, batch2).sum(0, false, batch1.dtype()), beta, alpha);
}

Tensor inner(const Tensor& self, const Tensor& other) {
  if (self.dim() == 0 || other.dim() == 0) return self * other;
  const Tensor rows = other.reshape({element_count(leading(other, 1)), other.size(-1)});
  return multiply_rows(self, rows, {}).view(joined(leading(self, 1), leading(other, 1)));
}

Tensor linalg_vecdot(const Tensor& x, const Tensor& y, int64_t dim) {
  TAPER_CHECK(x.dtype() == y.dtype() && !isIntegralType(x.dtype(), /*include_bool=*/true),
              "expected floating-point operands of one dtype, got ", x, " and ", y);
  return (conj(x) * y).sum(dim);
}

Tensor kron(const Tensor& self, const Tensor& other) {
  Dims coarse;
  Dims fine;
  for (int64_t dim = -std::max(self.dim(), other.dim()); dim < 0; ++dim) {
    coarse = joined(coarse, {dim < -self.dim() ? 1 : self.size(dim), 1});
    fine = joined(fine, {1, dim < -other.dim() ? 1 : other.size(dim)});
  }
  Tensor product = (self.view(coarse) * other.view(fine)).contiguous();
  for (int64_t dim = 0; dim < product.dim(); ++dim) product = product.flatten(dim, dim + 1);
  return product;
}

OpList products_ops() { return selected<kRows>(); }

}  // namespace taper
