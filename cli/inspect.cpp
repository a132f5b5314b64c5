// `taper inspect`: describes a model without running it.
#include <fmt/format.h>

#include <algorithm>

#include "commands.h"
#include "json.h"
#include "taper/module.h"
#include "text.h"

namespace taper::cli {
namespace {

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

void print_json(const ModelInfo& model) {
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
  fmt::print("{}", json.finish());
}

}  // namespace

void inspect_command(const Options& options) {
  const ModelInfo model = inspect(options.model);
  options.json ? print_json(model) : print_text(model);
}

}  // namespace taper::cli
