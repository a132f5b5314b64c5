// Einstein summation, as views and batched products.
#include <algorithm>
#include <array>

#include "core/check.h"
#include "core/shape.h"
#include "ops/geometry.h"
#include "ops/row.h"

namespace taper {
namespace {

// A label is a letter's code, or -1, -2, ... for the dimensions of an ellipsis, from its last.
using Labels = Dims;

bool contains(const Labels& labels, int64_t label) {
  return std::ranges::find(labels, label) != labels.end();
}

size_t position(const Labels& labels, int64_t label) {
  return std::ranges::find(labels, label) - labels.begin();
}

int64_t count_letters(std::string_view text) {
  return std::ranges::count_if(text, [](char c) { return c != ' ' && c != '.'; });
}

Labels parse_labels(std::string_view text, int64_t ellipsis_rank) {
  Labels labels;
  bool had_ellipsis = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == ' ') continue;
    if (!had_ellipsis && text.substr(i, 3) == "...") {
      for (int64_t label = -ellipsis_rank; label < 0; ++label) labels.push_back(label);
      had_ellipsis = true;
      i += 2;
      continue;
    }
    TAPER_CHECK((c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'),
                "expected only letters and one ellipsis in each term of the equation");
    labels.push_back(c);
  }
  return labels;
}

struct Term {
  Tensor tensor;
  Labels labels;
};

// A label that a term repeats selects a diagonal.
Term parse_term(std::string_view text, const Tensor& operand) {
  Term term{operand, parse_labels(text, operand.dim() - count_letters(text))};
  TAPER_CHECK(std::ssize(term.labels) == operand.dim(), "the equation gives ", term.labels.size(),
              " dimensions to ", operand);
  for (size_t dim = 0; dim < term.labels.size();) {
    const int64_t label = term.labels[dim];
    const auto first = static_cast<int64_t>(position(term.labels, label));
    const auto again = static_cast<int64_t>(dim);
    if (first == again) {
      ++dim;
      continue;
    }
    TAPER_CHECK(term.tensor.size(first) == term.tensor.size(again),
                "a repeated letter stands for unequal sizes of ", operand);
    term.tensor = term.tensor.diagonal(0, first, again).movedim(-1, first);
    term.labels.erase_at(dim);
  }
  return term;
}

// With no arrow, the result has the ellipsis and then, sorted, the letters that occur once.
Labels implicit_result(std::string_view operands, int64_t ellipsis_rank) {
  Labels labels = parse_labels("...", ellipsis_rank);
  for (char letter = 'A'; letter <= 'z'; ++letter) {
    if (std::ranges::count(operands, letter) == 1) labels.push_back(letter);
  }
  return labels;
}

// Orders the dimensions as `labels` does, with a size of 1 for those that the term lacks.
Tensor aligned(const Term& term, const Labels& labels) {
  Tensor tensor = term.tensor;
  Labels own = term.labels;
  Dims order;
  for (const int64_t label : labels) {
    if (!contains(own, label)) {
      tensor = tensor.unsqueeze(-1);
      own.push_back(label);
    }
    order.push_back(static_cast<int64_t>(position(own, label)));
  }
  return tensor.permute(order);
}

Tensor sum_over(const Tensor& tensor, const Dims& dims) {
  return dims.empty() ? tensor : sum(tensor, IntArrayRef(dims), true, tensor.scalar_type());
}

enum Role : uint8_t { kBatch, kRow, kDepth, kColumn };

Role role_of(bool in_left, bool in_right, bool is_summed) {
  if (is_summed) return kDepth;
  if (in_left == in_right) return kBatch;
  return in_left ? kRow : kColumn;
}

// Multiplies two aligned tensors and sums over the dimensions in `summed`, keeping them as 1.
Tensor contract(Tensor left, Tensor right, const Dims& summed) {
  Dims sizes = broadcast_sizes(left.sizes(), right.sizes());
  std::array<Dims, 4> dims;
  for (int64_t dim = 0; dim < left.dim(); ++dim) {
    dims[role_of(left.size(dim) != 1, right.size(dim) != 1, contains(summed, dim))].push_back(dim);
  }
  for (const int64_t dim : dims[kDepth]) {
    if (right.size(dim) == 1 && sizes[dim] != 1) left = sum_over(left, {dim});
    if (left.size(dim) == 1 && right.size(dim) != 1) right = sum_over(right, {dim});
    sizes[dim] = 1;
  }
  Dims order;
  for (const Dims& group : dims) {
    for (const int64_t dim : group) order.push_back(dim);
  }
  const auto as_matrices = [&](const Tensor& tensor, Role rows, Role columns) {
    Dims shape(3, 1);
    const std::array roles{kBatch, rows, columns};
    for (size_t i = 0; i < roles.size(); ++i) {
      for (const int64_t dim : dims[roles[i]]) shape[i] *= tensor.size(dim);
    }
    return tensor.permute(order).reshape(shape);
  };
  const Tensor rows = as_matrices(left, kRow, kDepth);
  const Tensor columns = as_matrices(right, kDepth, kColumn);
  if (rows.size(2) == 1) return mul(left, right);
  // A single matrix may be a weight, which only the unbatched product packs.
  const Tensor product = matmul(rows, columns.size(0) == 1 ? columns.squeeze(0) : columns);
  Dims ordered_sizes;
  Dims inverse(order.size());
  for (size_t i = 0; i < order.size(); ++i) {
    ordered_sizes.push_back(sizes[order[i]]);
    inverse[order[i]] = static_cast<int64_t>(i);
  }
  return product.view(ordered_sizes).permute(inverse);
}

std::vector<Term> parse_terms(std::string_view text, TensorList tensors) {
  TAPER_CHECK(std::ranges::count(text, ',') + 1 == std::ssize(tensors), "the equation has ",
              std::ranges::count(text, ',') + 1, " terms for ", tensors.size(), " operands");
  std::vector<Term> terms;
  for (const Tensor& tensor : tensors) {
    const size_t end = std::min(text.find(','), text.size());
    terms.push_back(parse_term(text.substr(0, end), tensor));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return terms;
}

}  // namespace

// The path only suggests an order of contraction; operands are taken from left to right.
Tensor einsum(std::string_view equation, TensorList tensors, std::optional<IntArrayRef> /*path*/) {
  const size_t arrow = equation.find("->");
  const std::string_view operands = equation.substr(0, arrow);
  const std::vector<Term> terms = parse_terms(operands, tensors);
  Labels used;
  int64_t ellipsis_rank = 0;
  for (const Term& term : terms) {
    for (const int64_t label : term.labels) {
      ellipsis_rank = std::max(ellipsis_rank, -label);
      used.push_back(label);
    }
  }
  Labels labels = arrow == std::string_view::npos
                      ? implicit_result(operands, ellipsis_rank)
                      : parse_labels(equation.substr(arrow + 2), ellipsis_rank);
  const auto result_rank = static_cast<int64_t>(labels.size());
  for (size_t dim = 0; dim < labels.size(); ++dim) {
    TAPER_CHECK(contains(used, labels[dim]) && position(labels, labels[dim]) == dim,
                "the equation's result repeats a letter, or has one that no operand has");
  }
  for (const int64_t label : used) {
    if (!contains(labels, label)) labels.push_back(label);
  }

  Tensor result = aligned(terms[0], labels);
  for (size_t next = std::min<size_t>(1, terms.size() - 1); next < terms.size(); ++next) {
    Dims summed;
    for (int64_t dim = result_rank; dim < std::ssize(labels); ++dim) {
      const auto has_label = [&](const Term& term) { return contains(term.labels, labels[dim]); };
      if (std::none_of(terms.data() + next + 1, terms.data() + terms.size(), has_label)) {
        summed.push_back(dim);
      }
    }
    if (next > 0) {
      result = contract(result, aligned(terms[next], labels), summed);
    } else if (!summed.empty()) {
      // Unlike a product, a plain sum widens integers.
      result = result.sum(IntArrayRef(summed), /*keepdim=*/true);
    }
  }
  while (result.dim() > result_rank) result = result.squeeze(-1);
  return result;
}

namespace {

// What nn.Bilinear decomposes to. Each operand lacks the dimensions that its `expand` lists.
Tensor trilinear(const Tensor& i1, const Tensor& i2, const Tensor& i3, IntArrayRef expand1,
                 IntArrayRef expand2, IntArrayRef expand3, IntArrayRef sumdim,
                 int64_t /*unroll_dim*/) {
  const int64_t rank = i1.dim() + std::ssize(expand1);
  TAPER_CHECK(rank <= 'z' - 'a', "expected at most ", 'z' - 'a', " dimensions, got ", rank);
  const auto all_but = [&](IntArrayRef dims) {
    const Dims absent = distinct_dims(dims, rank);
    std::string labels;
    for (int64_t dim = 0; dim < rank; ++dim) {
      if (std::ranges::count(absent, dim) == 0) labels += static_cast<char>('a' + dim);
    }
    return labels;
  };
  return einsum(
      str(all_but(expand1), ",", all_but(expand2), ",", all_but(expand3), "->", all_but(sumdim)),
      {i1, i2, i3});
}

constexpr std::array kRows{
    op<einsum>("aten::einsum", "equation, tensors, *, path=None"),
    op<trilinear>("aten::_trilinear",
                  "i1, i2, i3, expand1, expand2, expand3, sumdim, unroll_dim=1"),
};

}  // namespace

OpList einsum_ops() { return selected<kRows>(); }

}  // namespace taper
