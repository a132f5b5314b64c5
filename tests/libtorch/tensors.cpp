// Making, indexing and reading tensors, in the spellings that libtorch programs use.
#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <c10/util/irange.h>

#include "show.h"

namespace {

using namespace torch::indexing;
using torch::Tensor;

#define SHOW(...) show(#__VA_ARGS__, __VA_ARGS__)
#define SHOW_TEXT(...) show(#__VA_ARGS__, torch::str(__VA_ARGS__))
#define SHOW_THROWS(...) show_throws(#__VA_ARGS__, [&] { __VA_ARGS__; })

Tensor ramp(torch::IntArrayRef sizes) {
  return torch::arange(c10::multiply_integers(sizes), torch::kFloat).view(sizes);
}

void factories() {
  const auto tracked = torch::TensorOptions().dtype<double>().device("cpu").requires_grad(true);
  float blob[]{1, 2, 3};
  const Tensor x = ramp({2, 3});
  for (const Tensor& made :
       {torch::empty({2}, tracked), torch::zeros({2}, tracked), torch::full({2}, 3, tracked),
        torch::eye(2, tracked), torch::arange(3, tracked), torch::linspace(0, 1, 3, tracked),
        torch::logspace(0, 1, 3, 10, tracked), torch::ones_like(x, tracked),
        torch::rand({2}, tracked), torch::randn_like(x, tracked), torch::randint(4, {2}, tracked),
        torch::normal(0, 1, {2}, {}, tracked), torch::tensor({1, 2}, tracked),
        torch::tensor(std::vector<float>{1}, tracked), torch::hann_window(4, tracked),
        torch::from_blob(blob, {3}, torch::requires_grad())}) {
    SHOW_TEXT(made.dtype(), made.requires_grad(), made.is_leaf(), made.options().requires_grad());
  }
  SHOW(torch::range(1, 4, 1.5));
  SHOW(torch::tensor({{1.5, 2.0}, {3.0, 4.0}}));
  SHOW(torch::tensor({{{1}, {2}}}, torch::kF32));
  SHOW(torch::tensor(x.sizes()));
  SHOW(torch::tensor({}));
  SHOW(torch::tril_indices(3, 3));
  SHOW(torch::zeros({2}, x.type()).to(x.dtype()).toType(torch::kInt));
  SHOW_TEXT(torch::tensor(1).dtype(), torch::tensor({true}).dtype(), torch::tensor(1.5F).dtype());
  SHOW_TEXT(torch::tensor(std::vector<int>{1}).dtype(), torch::tensor({uint8_t{1}}).dtype());
  SHOW_TEXT(torch::tensor(std::vector<double>{1}).dtype(), torch::tensor({int16_t{1}}).dtype());
  SHOW_TEXT(torch::randint(3, {1}).dtype(), torch::randint(3, {1}, torch::kCPU).dtype());
  SHOW_TEXT(torch::randperm(3, torch::kCPU).dtype(), torch::full({1}, 2).dtype());
  SHOW_THROWS(torch::tensor({{1, 2}, {3}}));
  SHOW_THROWS(torch::ones({1}, torch::dtype(torch::kInt).requires_grad(true)));
  SHOW_THROWS(x.to(torch::kMPS));

  const auto last = torch::MemoryFormat::ChannelsLast;
  SHOW_TEXT(torch::empty({1, 2, 3, 4}, torch::TensorOptions().memory_format(last)).strides());
  SHOW_TEXT(ramp({1, 2, 3, 4}).to(torch::TensorOptions().memory_format(last)).strides());
  SHOW_TEXT(ramp({1, 2, 3, 4}).contiguous(last).suggest_memory_format());

  torch::set_default_dtype(caffe2::TypeMeta::Make<double>());
  const Tensor whole = torch::arange(2);
  SHOW_TEXT(torch::get_default_dtype(), torch::ones({1}).dtype(), torch::tensor({1.5}).dtype());
  SHOW_TEXT((whole / 2).dtype(), (whole * 0.5).dtype(), whole.exp().dtype(), whole.dtype());
  SHOW_TEXT(torch::arange(1.5).dtype(), torch::full({1}, 1.5).dtype(), torch::rand({1}).dtype());
  torch::set_default_dtype(torch::scalarTypeToTypeMeta(torch::kFloat));
}

void reading_by_index() {
  const Tensor x = ramp({3, 4, 5});
  const Tensor rows = torch::tensor({2, 0});
  SHOW(x.index({1, Slice(1, None), -1}));
  SHOW(x.index({Ellipsis, Slice(None, None, 2)}));
  SHOW(x.index({None, "...", 0, None}));
  SHOW(x.index({Slice(), rows}));
  SHOW(x.index({rows, Slice(), rows}));
  SHOW(x.index({0, Slice(), rows}));
  SHOW(x.index({Slice(), rows.view({2, 1}), rows}));
  SHOW(x.index({x > 50}));
  SHOW(x.index({x.select(2, 0) > 30, Slice(1, 3)}));
  SHOW(x.index({x.select(2, 0) > 30, rows[0]}));
  SHOW(x.index({x.select(2, 0) > 45, rows}));
  SHOW(x.index({Ellipsis, x[0][0] > 2}));
  SHOW(x.index({true, 1}));
  SHOW(x.index({Slice(), false}));
  SHOW(x.index({Slice(5, 100)}));
  SHOW(x.index(std::vector<TensorIndex>{1, Slice(-2)}));
  SHOW(x.index(c10::List<std::optional<Tensor>>({std::nullopt, rows})));
  SHOW(x[rows[0]][torch::Scalar(1)][size_t{2}]);
  SHOW_TEXT(x.index({rows[0]}).is_alias_of(x), x.index({rows}).is_alias_of(x));
  SHOW_THROWS(x.index({0, 0, 0, 0}));
  SHOW_THROWS(x.index({3}));
  SHOW_THROWS(x.index({Slice(None, None, -1)}));
  SHOW_THROWS(x.index({rows.to(torch::kFloat)}));
  SHOW_THROWS(x.index({".."}));
  SHOW_THROWS(x[rows]);
}

void writing_by_index() {
  Tensor x = ramp({3, 4});
  const Tensor rows = torch::tensor({2, 0});
  SHOW(x.index_put_({0, Slice(1, 3)}, -1));
  SHOW(x.index_put_({Ellipsis, 3}, torch::tensor({{7, 8, 9}})));
  SHOW(x.index_put_({x < 0}, 0.5));
  SHOW(x.index_put_({rows, rows}, torch::tensor({-3.0, -4.0})));
  SHOW(x.index_put_({Slice(), rows}, torch::ones({1, 1, 2})));
  SHOW(x.index_put_({torch::tensor({1, 1})}, torch::ones({4}), true));
  SHOW(x.index_put_({false}, 99));
  x[0] = 1;
  x[1][2] += 10;
  x[2] = torch::arange(4);
  x.slice(1, 3) = x.slice(1, 0, 1);
  x.index({Slice(), 1}) *= 2;
  SHOW(x);
  SHOW_THROWS(x.index_put_({0}, torch::ones({3})));

  auto elements = x.accessor<float, 2>();
  elements[2][1] = 42;
  const Tensor turned = x.t();
  SHOW(turned.accessor<const float, 2>()[1][2] + elements.size(1) + elements[0].stride(0));
  SHOW(turned.packed_accessor32<float, 2>()[1][2] + x.packed_accessor64<float, 2>().size(0));
  SHOW_THROWS(x.accessor<float, 1>());
  SHOW_THROWS(x.accessor<double, 2>());
}

void properties() {
  Tensor x = ramp({2, 1, 3});
  const Tensor same = x;  // NOLINT(performance-unnecessary-copy-initialization)
  SHOW_TEXT(x.ndimension(), x.itemsize(), x.is_signed(), x.is_sparse(), x.is_same_size(same));
  SHOW_TEXT(x.dtype() == torch::kFloat, x.dtype() != same.dtype(), x.dtype().Match<float>());
  SHOW_TEXT(x[1].storage().nbytes(), torch::result_type(x.to(torch::kInt), 1.5), torch::numel(x));
  x.squeeze_(1).t_().unsqueeze_(0).transpose_(0, 2);
  SHOW_TEXT(same.sizes(), same.strides(), same.is_non_overlapping_and_dense());
  SHOW(x.resize_({4}));
  Tensor other = torch::empty({0});
  SHOW_TEXT(other.set_(x).is_set_to(x));
  SHOW_TEXT(other.set_().sizes());
  SHOW(x[3].item<int>() + x[2].item().toFloat() + x[1].item<at::Half>());
  const Tensor z = torch::complex(x, -x) * c10::complex<double>(0, 2);
  SHOW_TEXT(z[1].item<c10::complex<float>>(), z.data_ptr<c10::complex<float>>()[2]);
  SHOW_TEXT(torch::equal(x, x + 1), x.allclose(x + 1e-9), x[1].is_nonzero());

  at::Half half = 1.5;
  half += half * half;
  SHOW(half);
  using Halves = std::numeric_limits<at::Half>;
  using Brains = std::numeric_limits<at::BFloat16>;
  SHOW_TEXT(Halves::lowest(), " ", Halves::min(), " ", Halves::epsilon(), " ", Halves::infinity());
  SHOW_TEXT(Brains::max(), " ", Brains::min(), " ", Brains::epsilon(), " ", Brains::quiet_NaN());
}

void ops() {
  const Tensor x = ramp({3, 3}).sin();
  const Tensor rows = torch::tensor({2, 0});
  SHOW(x.multiply(2).subtract(x).arctan().greater_equal(0));
  SHOW(torch::divide(x, 0.3, "floor") + torch::negative(x).clip({}, 0.1) + x.max(x.t()));
  SHOW(x.clone().tril_().cumsum_(1).index_fill_(0, rows, 2).addmm_(x, x).fill_diagonal_(0));
  SHOW(x.abs().lgamma_().hypot_(x).nan_to_num({}, 1).rot90(1, {0, 1}).diff());
  SHOW(x.kron(x.diag()).quantile(0.3, 1) + x.count_nonzero({0, 1}) + x.median() + x.trace());
  SHOW(torch::where(x > 0)[1].repeat_interleave(torch::tensor({2})).bincount());
  SHOW(torch::special::expit(x) + torch::special::i1e(x) + torch::special::logsumexp(x, {0}, true));
  SHOW(torch::fft::fftshift(torch::fft::rfft2(x), {0}) * torch::fft::rfftfreq(3, x.options()));
  SHOW(torch::permute_copy(x, {1, 0}) + torch::linalg_cross(x, x.t()) + x.hsplit(1)[0]);
  SHOW(torch::kl_div(x, x.abs(), at::Reduction::Sum) + torch::nll_loss(x, torch::arange(3)));

  Tensor out = torch::empty({0});
  Tensor indices = torch::empty({0}, torch::kLong);
  SHOW(torch::add_out(out, x, x, 2));
  SHOW(torch::mm_out(out, x, x));
  out.resize_({0});
  SHOW(torch::sum_out(out, x, {0}, true));
  SHOW(torch::cat_out(out, {x[0].view({1, 3})}));
  SHOW(std::get<1>(torch::topk_out(out, indices, x, 1, 0)));
  SHOW(torch::ones_out(indices, {1, 3}));
  SHOW_THROWS(torch::mul_out(indices, x[0].view({1, 3}), x[0]));
  SHOW_THROWS(torch::exp_out(out, torch::ones({1, 3}, torch::requires_grad())));
}

void own_loops() {
  const Tensor x = torch::arange(1000, torch::kInt);
  at::set_num_threads(3);
  std::vector<int64_t> counts(at::get_num_threads());
  AT_DISPATCH_ALL_TYPES_AND(at::kHalf, x.scalar_type(), "double", [&] {
    auto* values = x.data_ptr<scalar_t>();
    at::parallel_for(0, x.numel(), 10, [&](int64_t begin, int64_t end) {
      for (const auto i : c10::irange(begin, end)) values[i] *= 2;
      counts.at(at::get_thread_num()) += end - begin;
    });
  });
  SHOW(x);
  SHOW(c10::sum_integers(counts));
  const auto length = [](int64_t begin, int64_t end, int64_t start) { return start + end - begin; };
  SHOW(at::parallel_reduce(5, 500, 1, int64_t{0}, length, std::plus<int64_t>()));
  SHOW_THROWS(at::parallel_for(0, 9, 1, [](int64_t, int64_t end) { TORCH_CHECK(end < 9); }));
  SHOW_TEXT(torch::cuda::cudnn_is_available() && !torch::cuda::is_available(),
            torch::mps::is_available(), at::in_parallel_region(), TORCH_VERSION_MAJOR);
}

void containers() {
  c10::List<int64_t> list({3, 1, 2});
  list[0] = 7;
  list[1] = list[2];
  list.insert(list.begin() + 1, 5);
  list.erase(list.end() - 1);
  list.append(list.copy());
  list.resize(7, -1);
  std::sort(list.begin(), list.end());
  auto second = list.begin();
  second++;
  SHOW_TEXT(list.vec(), "/", int64_t{*second}, list.end() - second, list == list.copy());

  c10::Dict<std::string, Tensor> dict;
  SHOW(dict.insert("a", torch::ones({1})).second + dict.insert("a", torch::zeros({1})).second);
  dict.insert_or_assign("b", torch::ones({2}));
  const auto copied = dict.copy();
  for (const auto& entry : dict) entry.setValue(entry.value() * 2);
  SHOW(torch::cat({dict.at("a"), copied.find("b")->value()}));
  const torch::IValue value = std::make_tuple(dict, c10::List<Tensor>({dict.at("b")}), 2.5);
  const torch::IValue deep = value.deepcopy();
  dict.at("b").zero_();
  dict.clear();
  for (const torch::IValue& each : {value, deep}) {
    const auto& parts = each.toTupleRef().elements();
    SHOW(torch::cat(parts[1].toTensorList()) + int64_t(parts[0].toGenericDict().size()));
    for (const torch::IValue& element : parts[1].toList()) SHOW(element.toTensor());
  }
  SHOW_TEXT(torch::IValue("a") == torch::IValue("a"), value.isSameIdentity(deep));
}

void seeded_numbers() {
  for (const auto dtype : {torch::kFloat, torch::kDouble}) {
    for (const int64_t count : {1, 7, 16, 45, 100003}) {
      torch::manual_seed(count);
      show("count", count);
      SHOW(torch::rand({count}, dtype));
      SHOW(torch::randn({count}, dtype));
      SHOW(torch::randint(-5, 90, {count}, dtype));
      SHOW(torch::randint(int64_t{1} << 40, {count}) % 1000);
      SHOW(torch::randperm(count, dtype));
      Tensor x = torch::ones({count}, dtype);
      SHOW(torch::dropout(x, 0.3, true));
      SHOW(x.bernoulli_(0.7));
      SHOW(x.normal_(1, 2));
      SHOW(x.exponential_(2));
      SHOW(x.random_(3, 9));
      SHOW(x.uniform_(0.1, 0.9));
      SHOW(torch::bernoulli(x));
      SHOW(at::normal(x, x));
      SHOW(torch::multinomial(x.slice(0, 0, 45), 1));
      SHOW(torch::multinomial(x.slice(0, 0, 45), 1, true));
      SHOW(torch::multinomial(x.slice(0, 0, 45).expand({2, -1}), 5, true));
      SHOW(torch::multinomial(x.slice(0, 0, 45).expand({2, -1}), std::min<int64_t>(count, 5)));
    }
  }
  for (const auto dtype : {torch::kBool, torch::kByte, torch::kInt, torch::kLong, torch::kFloat}) {
    SHOW(torch::empty({5}, dtype).random_().to(torch::kLong) % 1000);
  }
  SHOW(torch::empty({4, 5}).t().normal_());
  SHOW(torch::empty({4, 6}).slice(1, 0, 6, 2).uniform_());
  SHOW(torch::randint_like(torch::empty({4, 5}).t(), 9));
  SHOW(torch::feature_dropout(torch::ones({2, 3, 2}), 0.5, true));
  SHOW(torch::rrelu(-torch::ones({4}), 0.1, 0.4, true));
  SHOW(torch::empty({5}).cauchy_().geometric_(0.3));
  SHOW(torch::empty({5}).log_normal_());
}

void generators() {
  torch::manual_seed(1);
  at::Generator own = at::detail::createCPUGenerator(5);
  SHOW(torch::randn({3}, own));
  const Tensor state = own.get_state();
  SHOW(state.slice(0, 0, 5016));
  SHOW(torch::randn({700}, own.clone()));
  SHOW(torch::randn({3}, own));
  own.set_state(state);
  SHOW(torch::randn({3}, own, torch::kDouble));
  SHOW(torch::randint(0, 9, {5}, own));
  SHOW(torch::randperm(5, own));
  SHOW(torch::empty({3}).uniform_(0, 1, at::make_generator<at::CPUGeneratorImpl>(6)));
  SHOW(torch::multinomial(torch::ones({9}), 3, false, own));
  own.set_current_seed(8);
  SHOW(torch::rand({2}, own) + int64_t(own.current_seed()));
  SHOW(torch::rand({2}) + int64_t(at::detail::getDefaultCPUGenerator().current_seed()));
  SHOW_THROWS(own.set_state(torch::zeros_like(state)));
  SHOW_THROWS(own.set_state(state.slice(0, 9)));
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  factories();
  reading_by_index();
  writing_by_index();
  properties();
  ops();
  own_loops();
  containers();
  seeded_numbers();
  generators();
}
