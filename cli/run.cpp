// `taper run`: calls a model once, and saves, ranks or summarizes its results.
#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "classes.h"
#include "commands.h"
#include "inputs.h"
#include "taper/npy.h"
#include "text.h"

namespace taper::cli {
namespace {

constexpr int64_t kDefaultTop = 5;
constexpr int64_t kValuesInSummary = 6;

void create_folder(const std::string& path) {
  std::error_code error;
  std::filesystem::create_directories(path, error);
  if (error) fail("{}: cannot create the folder: {}", path, error.message());
}

// A result that no array can hold, such as None, gets no file, and the others keep their numbers.
void save_results(const std::vector<IValue>& results, const std::string& folder) {
  for (size_t i = 0; i < results.size(); ++i) {
    const std::string path = fmt::format("{}/out{}.npy", folder, i);
    if (results[i].isTensor()) {
      save_npy(results[i].toTensor(), path);
    } else if (results[i].isScalar()) {
      const Scalar number = results[i].toScalar();
      save_npy(full({}, number, number.type()), path);
    }
  }
}

std::string element_text(const Tensor& element) {
  if (element.is_complex()) {
    const Tensor wide = element.to(kComplexDouble);
    const auto* parts = static_cast<const double*>(wide.const_data_ptr());
    return fmt::format("{:.5g}{:+.5g}j", parts[0], parts[1]);
  }
  const Scalar value = element.item();
  return value.isFloatingPoint() ? fmt::format("{:.5g}", value.toDouble()) : describe(value);
}

std::string first_values(const Tensor& tensor) {
  const Tensor flat = tensor.reshape({tensor.numel()});
  std::string text;
  for (int64_t i = 0; i < std::min(flat.numel(), kValuesInSummary); ++i) {
    text += i == 0 ? " = " : ", ";
    text += element_text(flat.select(0, i));
  }
  return flat.numel() > kValuesInSummary ? text + ", ..." : text;
}

void print_summary(const std::vector<IValue>& results) {
  for (size_t i = 0; i < results.size(); ++i) {
    fmt::print("out{}: {}{}\n", i, printable(describe(results[i])),
               results[i].isTensor() ? first_values(results[i].toTensor()) : "");
  }
}

}  // namespace

void run_command(const Options& options) {
  const jit::Module model = load(options.model, options.device);
  const jit::Method method = model.get_method(options.method);
  const std::vector<IValue> inputs = moved(read_inputs(model, options), model.device());
  const std::vector<IValue> results =
      moved(options.interpret ? method.interpret(inputs) : method.call_flat(inputs), kCPU);

  if (!options.output.empty()) {
    create_folder(options.output);
    save_results(results, options.output);
  }
  if (options.top || !options.labels.empty()) {
    print_best_classes(results.empty() ? IValue() : results.front(),
                       options.top.value_or(kDefaultTop), options.labels);
  } else if (options.output.empty()) {
    print_summary(results);
  }
}

}  // namespace taper::cli
