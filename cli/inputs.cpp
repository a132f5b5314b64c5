// A model's flattened arguments, read from the user's files or made up.
#include "inputs.h"

#include <fmt/format.h>

#include <algorithm>
#include <random>

#include "image.h"
#include "taper/npy.h"
#include "text.h"

namespace taper::cli {
namespace {

using Positions = std::vector<size_t>;

std::string list_inputs(const ModelInfo& model, const Positions& positions) {
  std::string list;
  for (const size_t position : positions) {
    const ValueInfo& input = model.inputs[position];
    list += fmt::format("{}\"{}\" {}", list.empty() ? "" : ", ", input.name,
                        describe(input.dtype, input.sizes));
  }
  return list.empty() ? "none" : list;
}

// Takes the position that the picture fills out of `open`.
size_t claim_picture_input(const ModelInfo& model, Positions& open) {
  const auto found = std::ranges::find_if(
      open, [&](size_t position) { return takes_picture(model.inputs[position]); });
  if (found == open.end()) {
    fail("--image: expected a floating-point input of [1, 1 or 3, height, width], got {}",
         list_inputs(model, open));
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
  if (std::ranges::any_of(input.sizes, [](int64_t size) { return size < 0; })) {
    fail("input \"{}\" has no fixed shape; give it with --input", input.name);
  }
  if (!isFloatingType(input.dtype)) {
    // One is a valid token id, mask, length and divisor. Some models have only token type 0.
    const bool is_token_type = input.name.find("type") != std::string::npos;
    return full(input.sizes, is_token_type ? 0 : 1, input.dtype);
  }
  const Tensor values = empty(input.sizes, kFloat);
  std::normal_distribution<float> normal;
  std::generate_n(values.data_ptr<float>(), values.numel(), [&] { return normal(generator); });
  return values.to(input.dtype);
}

}  // namespace

std::vector<IValue> read_inputs(const ModelInfo& model, const Options& options) {
  std::vector<IValue> values(model.inputs.size());
  Positions open;
  Positions numbers;
  for (size_t position = 0; position < values.size(); ++position) {
    const std::optional<IValue>& constant = model.inputs[position].constant;
    if (constant) values[position] = *constant;
    if (!constant) open.push_back(position);
    if (constant && constant->isScalar()) numbers.push_back(position);
  }
  if (!options.image.path.empty()) {
    const size_t position = claim_picture_input(model, open);
    values[position] = read_picture(options.image, model.inputs[position]);
  }

  const std::vector<std::string>& paths = options.inputs;
  if (paths.size() == open.size() + numbers.size()) {
    open.insert(open.end(), numbers.begin(), numbers.end());
    std::ranges::sort(open);
  }
  if (paths.size() != open.size()) {
    fail("expected {} input{} with --input ({}), got {}", open.size(), open.size() == 1 ? "" : "s",
         list_inputs(model, open), paths.size());
  }
  for (size_t i = 0; i < paths.size(); ++i) {
    values[open[i]] = read_input(model.inputs[open[i]], paths[i]);
  }
  return values;
}

std::vector<IValue> random_inputs(const ModelInfo& model) {
  std::mt19937 generator;
  std::vector<IValue> values;
  values.reserve(model.inputs.size());
  for (const ValueInfo& input : model.inputs) {
    values.push_back(input.constant ? *input.constant : random_tensor(input, generator));
  }
  return values;
}

}  // namespace taper::cli
