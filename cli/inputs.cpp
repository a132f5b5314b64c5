// A model's flattened arguments, read from the user's files or made up.
#include "inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <random>

#include "image.h"
#include "taper/npy.h"
#include "text.h"

namespace taper::cli {
namespace {

using Positions = std::vector<size_t>;

std::string list_inputs(const MethodInfo& method, const Positions& positions) {
  std::string list;
  for (const size_t position : positions) {
    const ValueInfo& input = method.inputs[position];
    list += fmt::format("{}\"{}\" {}", list.empty() ? "" : ", ", input.name, describe(input));
  }
  return list.empty() ? "none" : list;
}

// Takes the position that the picture fills out of `open`.
size_t claim_picture_input(const MethodInfo& method, Positions& open) {
  const auto found = std::ranges::find_if(
      open, [&](size_t position) { return takes_picture(method.inputs[position]); });
  if (found == open.end()) {
    fail("--image: expected a floating-point input of [1, 1 or 3, height, width], got {}",
         list_inputs(method, open));
  }
  const size_t position = *found;
  open.erase(found);
  return position;
}

IValue read_input(const ValueInfo& input, const std::string& path) {
  const Tensor tensor = load_npy(path);
  if (input.constant) {
    if (tensor.dim() == 0) return tensor.item();
    fail("input \"{}\": expected the number {}, got {}", input.name, describe(*input.constant),
         describe(tensor));
  }
  // NumPy has no bfloat16, so it travels as float32 in both directions.
  return input.dtype == kBFloat16 && tensor.dtype() == kFloat ? tensor.to(kBFloat16) : tensor;
}

Tensor random_tensor(const ValueInfo& input, std::mt19937& generator) {
  if (!input.has_shape) {
    fail("the file does not say what input \"{}\" ({}) holds; give the inputs with --input",
         input.name, input.type);
  }
  if (isIntegralType(input.dtype, true)) {
    // One is a valid token id, mask, length and divisor. Some models have only token type 0.
    const bool is_token_type = input.name.find("type") != std::string::npos;
    return full(input.example_sizes, is_token_type ? 0 : 1, input.dtype);
  }
  const Tensor values = empty(input.example_sizes, kFloat);
  std::normal_distribution<float> normal;
  std::generate_n(values.data_ptr<float>(), values.numel(), [&] { return normal(generator); });
  return values.to(input.dtype);
}

std::vector<IValue> random_inputs(const MethodInfo& method) {
  std::mt19937 generator;
  std::vector<IValue> values;
  values.reserve(method.inputs.size());
  for (const ValueInfo& input : method.inputs) {
    if (input.default_value && !input.has_shape && !input.constant) break;
    values.push_back(input.constant ? *input.constant : random_tensor(input, generator));
  }
  return values;
}

std::vector<IValue> exported_inputs(const MethodInfo& method, const Options& options) {
  std::vector<IValue> values(method.inputs.size());
  Positions open;
  Positions numbers;
  for (size_t position = 0; position < values.size(); ++position) {
    const std::optional<IValue>& constant = method.inputs[position].constant;
    if (constant) values[position] = *constant;
    if (!constant) open.push_back(position);
    if (constant && constant->isScalar()) numbers.push_back(position);
  }
  if (!options.image.path.empty()) {
    const size_t position = claim_picture_input(method, open);
    values[position] = read_picture(options.image, method.inputs[position]);
  }

  const std::vector<std::string>& paths = options.inputs;
  if (paths.size() == open.size() + numbers.size()) {
    open.insert(open.end(), numbers.begin(), numbers.end());
    std::ranges::sort(open);
  }
  if (paths.size() != open.size()) {
    fail("expected {} input{} with --input ({}), got {}", open.size(), open.size() == 1 ? "" : "s",
         list_inputs(method, open), paths.size());
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    values[open[i]] = read_input(method.inputs[open[i]], paths[i]);
  }
  return values;
}

// TorchScript gives no shapes, and lists of any length, so only the call can check the inputs.
std::vector<IValue> script_inputs(const MethodInfo& method, const Options& options) {
  std::vector<IValue> values;
  values.reserve(options.inputs.size() + 1);
  for (const std::string& path : options.inputs) values.emplace_back(load_npy(path));
  if (!options.image.path.empty()) {
    Positions open(method.inputs.size());
    std::iota(open.begin(), open.end(), 0);
    const size_t position = claim_picture_input(method, open);
    values.insert(values.begin() + static_cast<ptrdiff_t>(std::min(position, values.size())),
                  read_picture(options.image, method.inputs[position]));
  }
  return values;
}

}  // namespace

std::vector<IValue> read_inputs(const jit::Module& model, const Options& options) {
  const MethodInfo method = model.get_method(options.method).info();
  return model.info().format == "pt2" ? exported_inputs(method, options)
                                      : script_inputs(method, options);
}

std::vector<IValue> given_or_random_inputs(const jit::Module& model, const Options& options) {
  return moved(options.inputs.empty() ? random_inputs(model.get_method(options.method).info())
                                      : read_inputs(model, options),
               model.device());
}

std::vector<IValue> moved(std::vector<IValue> values, Device device) {
  for (IValue& value : values) {
    if (value.isTensor() && value.toTensor().defined()) value = value.toTensor().to(device);
  }
  return values;
}

}  // namespace taper::cli
