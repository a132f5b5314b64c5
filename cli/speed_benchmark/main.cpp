// speed_benchmark_torch: times calls as `taper bench` does, with the flags and the output of
// PyTorch's tool of that name, which scripts depend on.
#include <CLI/CLI.hpp>
#include <iostream>
#include <map>
#include <numeric>

#include "../timing.h"
#include "taper/taper.h"

namespace taper::cli {
namespace {

struct Flags {
  std::string model;
  std::vector<std::string> dims;
  std::vector<std::string> types{"float"};
  std::vector<std::string> formats{"contiguous_format"};
  int warmup = 0;
  int iterations = 10;
  bool prints_output = false;
  bool reports_pep = false;
  bool uses_vulkan = false;
};

const std::map<std::string, ScalarType> kTypes{
    {"float", kFloat}, {"uint8_t", kByte}, {"int64", kLong}};
const std::map<std::string, MemoryFormat> kFormats{{"contiguous_format", MemoryFormat::Contiguous},
                                                   {"channels_last", MemoryFormat::ChannelsLast}};

void add_flags(CLI::App& app, Flags& flags) {
  const auto add_list = [&](const char* name, std::vector<std::string>& list, const char* help) {
    return app.add_option(name, list, help)->delimiter(';')->allow_extra_args(false);
  };
  const auto add_switch = [&](const char* name, bool& is_on, const char* help) {
    app.add_option(name, is_on, help)->expected(0, 1)->default_str("true");
  };
  app.add_option("--model", flags.model, "A .pt2, TorchScript or lite file")->required();
  add_list("--input_dims", flags.dims, "Each input's sizes, as in \"1,3,224,224;1,10\"");
  add_list("--input_type", flags.types, "One for all inputs, or one for each (default: float)")
      ->check(CLI::IsMember(kTypes));
  add_list("--input_memory_format", flags.formats, "Likewise (default: contiguous_format)")
      ->check(CLI::IsMember(kFormats));
  app.add_option("--warmup", flags.warmup, "Calls that are not timed (default: 0)")
      ->check(CLI::Range(0, 10'000'000));
  app.add_option("--iter", flags.iterations, "Calls that are timed (default: 10)")
      ->check(CLI::Range(1, 10'000'000));
  add_switch("--print_output", flags.prints_output, "Print the result");
  add_switch("--report_pep", flags.reports_pep, "Print the time of each call");
  add_switch("--vulkan", flags.uses_vulkan, "Run on the Vulkan device");
}

std::vector<int64_t> parse_sizes(const std::string& text) {
  std::vector<int64_t> sizes;
  for (const std::string& size : CLI::detail::split(text, ',')) {
    if (!CLI::detail::lexical_cast(CLI::detail::trim_copy(size), sizes.emplace_back())) {
      throw Error("--input_dims: expected sizes such as 1,3,224,224, got \"" + text + "\"");
    }
  }
  return sizes;
}

// As in PyTorch's tool, all elements are 1.
std::vector<IValue> make_inputs(const Flags& flags, Device device) {
  std::vector<IValue> inputs;
  const auto its = [&](const char* flag, const std::vector<std::string>& values) {
    if (values.size() == 1) return values[0];
    if (values.size() == flags.dims.size()) return values[inputs.size()];
    throw Error(std::string(flag) + ": expected one value, or one for each of " +
                std::to_string(flags.dims.size()) + " inputs, got " +
                std::to_string(values.size()));
  };
  for (const std::string& dims : flags.dims) {
    inputs.emplace_back(ones(parse_sizes(dims), kTypes.at(its("--input_type", flags.types)))
                            .contiguous(kFormats.at(its("--input_memory_format", flags.formats)))
                            .to(device));
  }
  return inputs;
}

void benchmark(const Flags& flags) {
  const NoGradGuard no_grad;
  const jit::Module model = load(flags.model, flags.uses_vulkan ? kVulkan : kCPU);
  if (model.info().format != "pt2") model.eval();
  const jit::Method method = model.get_method("forward");
  const std::vector<IValue> inputs = make_inputs(flags, model.device());
  if (flags.prints_output) std::cout << method(inputs) << '\n';

  std::cout << "Starting benchmark.\nRunning warmup runs.\n" << std::flush;
  for (int i = 0; i < flags.warmup; ++i) time_call(method, inputs, model.device());
  std::cout << "Main runs.\n" << std::flush;
  std::vector<double> microseconds(flags.iterations);
  for (double& time : microseconds) time = 1e3 * time_call(method, inputs, model.device());

  for (const double time : flags.reports_pep ? microseconds : std::vector<double>()) {
    std::cout << R"(PyTorchObserver {"type": "NET", "unit": "us", "metric": "latency", "value": ")"
              << std::llround(time) << "\"}\n";
  }
  const double mean = std::reduce(microseconds.begin(), microseconds.end()) / flags.iterations;
  std::cout << "Main run finished. Microseconds per iter: " << mean
            << ". Iters per second: " << 1e6 / mean << '\n';
}

}  // namespace
}  // namespace taper::cli

int main(int argc, char** argv) try {
  CLI::App app("Times a model's forward method.");
  taper::cli::Flags flags;
  taper::cli::add_flags(app, flags);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : 2;
  }
  taper::cli::benchmark(flags);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "speed_benchmark_torch: " << taper::printable(error.what()) << '\n';
  return 1;
}
