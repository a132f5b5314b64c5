// `taper inspect`: describes a model, and finds the steps that a GPU would leave to the CPU.
#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "inputs.h"
#include "json.h"
#include "taper/module.h"
#include "text.h"

namespace taper::cli {
namespace {

// What one call shows. TorchScript has no shapes, so without inputs it shows nothing.
struct Placement {
  Device device;
  std::optional<Profile> cpu_steps;
};

// Whether a GPU has a kernel for a step depends on its dtypes and shapes, so the model has to run.
Placement find_placement(const Options& options) {
  const jit::Module model = load(options.model, options.device);
  const jit::Method method = model.get_method(options.method);
  const auto is_unknown = [](const ValueInfo& input) {
    return !input.has_shape && !input.constant && !input.default_value;
  };
  if (options.inputs.empty() && std::ranges::any_of(method.info().inputs, is_unknown)) {
    return {model.device()};
  }
  Profile steps;
  method.call_flat(given_or_random_inputs(model, options), &steps);
  std::erase_if(steps, [](const StepTiming& step) { return !step.fell_back; });
  return {model.device(), std::move(steps)};
}

void print_placement(const Placement& placement) {
  const auto& [device, steps] = placement;
  fmt::print("device: {} ({})\n", device.str(), hardware_name(device));
  if (!steps) return fmt::print("steps on the CPU: unknown; give the inputs with --input\n");
  fmt::print("steps on the CPU:{}\n", steps->empty() ? " none" : "");
  for (const StepTiming& step : *steps) {
    fmt::print("  {}\n",
               printable(step.shapes.empty() ? step.name : step.name + ": " + step.shapes));
  }
}

void write_placement(const Placement& placement, JsonWriter& json) {
  json.field("device", placement.device.str());
  if (!placement.cpu_steps) return json.field("cpu_steps", std::optional<bool>());
  json.objects("cpu_steps", *placement.cpu_steps, [&](const StepTiming& step) {
    json.field("name", step.name);
    json.field("shapes", step.shapes);
  });
}

void print_values(const char* heading, const std::vector<ValueInfo>& values) {
  fmt::print("{}:\n", heading);
  for (const ValueInfo& value : values) {
    std::string type =
        value.constant ? describe(*value.constant) + " (fixed at export)" : describe(value);
    if (value.default_value) type += " = " + describe(*value.default_value);
    fmt::print("  {}\n", printable(value.name.empty() ? type : value.name + ": " + type));
  }
}

void print_text(const ModelInfo& model) {
  fmt::print("format: {}, from {}\n", model.format, printable(model.producer));
  fmt::print("weights: {:.2f} MiB ({} bytes)\n",
             static_cast<double>(model.weight_bytes) / kMebibyte, model.weight_bytes);
  fmt::print("methods: {}\n", printable(fmt::to_string(fmt::join(model.methods, ", "))));
  print_values("inputs", model.inputs);
  print_values("results", model.results);
  fmt::print("ops:\n");
  for (const auto& [name, count] : model.op_counts) {
    const bool supported = std::ranges::count(model.unsupported_ops, name) == 0;
    fmt::print("{:>6}  {}{}\n", count, printable(name), supported ? "" : "  (unsupported)");
  }
}

std::vector<std::optional<int64_t>> known_sizes(const ValueInfo& value) {
  std::vector<std::optional<int64_t>> sizes(value.sizes.begin(), value.sizes.end());
  std::ranges::replace(sizes, std::optional(ValueInfo::kDynamic), std::nullopt);
  return sizes;
}

void print_json(const ModelInfo& model, const std::optional<Placement>& placement) {
  JsonWriter json;
  const auto write_value = [&](const ValueInfo& value) {
    json.field("name", value.name);
    json.field("type", value.type);
    if (value.constant) json.field("constant", describe(*value.constant));
    if (value.default_value) json.field("default", describe(*value.default_value));
    if (value.has_shape) {
      json.field("dtype", dtype_name(value.dtype));
      json.field("shape", known_sizes(value));
    }
  };
  json.field("format", model.format);
  json.field("producer", model.producer);
  json.field("weight_bytes", model.weight_bytes);
  json.field("methods", model.methods);
  json.objects("inputs", model.inputs, write_value);
  json.objects("results", model.results, write_value);
  json.object("ops", [&] {
    for (const auto& [name, count] : model.op_counts) json.field(name, count);
  });
  json.field("unsupported_ops", model.unsupported_ops);
  if (placement) write_placement(*placement, json);
  fmt::print("{}", json.finish());
}

}  // namespace

void inspect_command(const Options& options) {
  const ModelInfo model = inspect(options.model);
  std::optional<Placement> placement;
  if (!options.device.is_cpu()) placement = find_placement(options);
  if (options.json) return print_json(model, placement);
  print_text(model);
  if (placement) print_placement(*placement);
}

}  // namespace taper::cli
