// Tensors and other values on streams. The output is compared character for character.
#include <torch/script.h>
#include <torch/torch.h>

namespace {

template <class... Values>
void line(const Values&... values) {
  ((std::cout << values << " | "), ...);
  std::cout << "\n";
}

// Eighths, so that every library rounds them alike.
torch::Tensor ramp(torch::IntArrayRef sizes) {
  const torch::Tensor blank = torch::empty(sizes);
  return (torch::arange(blank.numel(), torch::kDouble) / 8 - 0.375).view(sizes);
}

void print_numbers() {
  for (const double scale : {1.0, 8.0, 0.5, 1e-2, 1e-4, 1e-7, 1e3 + 1, 8e5, 1e6 + 1, 8e7, 1e12}) {
    line((ramp({2, 2}) + 1) * scale, ramp({3}) * scale, (ramp({2, 1, 2}) + 1) * scale);
  }
  const double inf = INFINITY;
  const std::vector<std::vector<double>> rows{
      {1e-3, 1e3},      {1e-120, 1.5},  {0, 1e-3},   {-1000.5, 1}, {1, -1000},
      {inf, -inf, NAN}, {NAN, 1.5},     {inf, 20},   {-0.0, 0.0},  {1e16, 1},
      {-NAN, 1},        {1e-30, 2e-30}, {1234567, 1}};
  for (const auto& row : rows) line(torch::tensor(row, torch::kDouble));
  for (const double value : {0.1, 3.0, 1e-5, 1234567.0, 1 / 3.0, 1e20, -inf}) {
    line(torch::tensor(value), torch::tensor(value, torch::kDouble));
  }
}

void print_shapes() {
  line(torch::Tensor(), torch::empty({0}), torch::empty({0, 3}), torch::empty({2, 0, 3}));
  line(ramp({2, 14}), ramp({2, 2, 11}), ramp({2, 2, 2, 2}), (ramp({2, 2, 11}) + 1) / 1e4);
  line(torch::arange(60).view({2, 30}), (ramp({2, 12}) + 1) / 1e4, ramp({2, 3}).t());
  torch::print(std::cout, ramp({2, 5}), 20) << "\n";
  torch::print(torch::ones({2}, torch::requires_grad()));
  std::cout << std::fixed << std::setprecision(2) << ramp({2}) << " " << 0.125 << "\n";
  std::cout << std::defaultfloat << std::setprecision(6);
}

void print_properties() {
  for (const auto dtype : {torch::kBool, torch::kByte, torch::kChar, torch::kShort, torch::kInt,
                           torch::kLong, torch::kHalf, torch::kBFloat16, torch::kFloat,
                           torch::kDouble, torch::kComplexFloat, torch::kComplexDouble}) {
    const torch::Tensor x = torch::ones({1}, dtype);
    line(dtype, c10::toString(dtype), x.dtype(), x.dtype().name(), x.toString(), x);
  }
  const torch::Tensor x = torch::zeros({2, 3});
  line(x.sizes(), x.strides(), x.sizes().vec(), x.device(), x.layout(), x.device().type());
  line(x.options(), torch::TensorOptions());
  line(torch::dtype(torch::kInt).device(torch::kCUDA, 1).requires_grad(true).pinned_memory(true));
  line(torch::TensorOptions().memory_format(torch::MemoryFormat::ChannelsLast), torch::kSparse);
  line(torch::kCUDA, torch::Device("cuda:1"), torch::kMPS, c10::DeviceTypeName(torch::kCUDA));
  line(torch::MemoryFormat::Contiguous, torch::MemoryFormat::Preserve);
  line(torch::Scalar(2), torch::Scalar(2.0), torch::Scalar(1 / 3.0), torch::Scalar(true));
  line(torch::Half(1.5F), torch::BFloat16(0.1F), c10::complex<float>(1, 2));
  line(std::vector<std::string>{"a", "b"}, std::vector<torch::Tensor>{x[0], x[1]});
  line(std::pair(1, "a"), std::map<int, int>{{1, 2}, {3, 4}}, std::set<int>{5, 6});
  line(std::vector<int>(102, 1));
  using namespace torch::indexing;
  line(Slice(1, 5, 2), Slice(), std::vector<TensorIndex>{1, None, "...", true, Slice(1, 2)});
  line(torch::str("a", 1, 2.5, x.sizes(), torch::kInt), c10::Join(", ", std::vector<int>{1, 2}));
}

void print_values() {
  using torch::IValue;
  line(IValue(), IValue(1), IValue(true), IValue("it's"), IValue(torch::Device("cuda:0")));
  line(IValue(2.0), IValue(0.1), IValue(-0.0), IValue(1e10), IValue(1e20), IValue(INFINITY));
  line(IValue(std::vector<int64_t>{1, 2}), IValue(std::vector<double>{1, 0.5}));
  line(IValue(std::make_tuple(1)), IValue(std::make_tuple("a", torch::ones({1}), false)));
  c10::Dict<std::string, c10::List<std::string>> dict;
  dict.insert("b", c10::List<std::string>({"x", "y"}));
  dict.insert("a", c10::List<std::string>());
  line(IValue(dict), IValue(dict).tagKind());
}

void print_errors() {
  const auto message = [](const auto& call) {
    try {
      call();
    } catch (const c10::Error& error) {
      line(error.msg(), error.what_without_backtrace());
    }
  };
  const int count = 3;
  message([&] { TORCH_CHECK(count < 2, "got ", count, " of ", torch::IntArrayRef{1, 2}); });
  message([&] { TORCH_CHECK_VALUE(count < 2, "value"); });
  message([&] { AT_ERROR("error ", count); });
  message([&] { C10_THROW_ERROR(TypeError, "type"); });
  message([] { AT_DISPATCH_FLOATING_TYPES(torch::kInt, "mine", [] {}); });
}

}  // namespace

int main() {  // NOLINT(bugprone-exception-escape)
  print_numbers();
  print_shapes();
  print_properties();
  print_values();
  print_errors();
}
