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
    const std::string type = value.constant ? describe(*value.constant) + " (fixed at export)"
                                            : describe(value.dtype, value.sizes);
    fmt::print("  {}\n", printable(value.name.empty() ? type : value.name + ": " + type));
  }
}

void print_text(const ModelInfo& model) {
  fmt::print("format: {}, from {}\n", model.format, printable(model.producer));
  fmt::print("weights: {:.2f} MiB ({} bytes)\n",
             static_cast<double>(model.weight_bytes) / kMebibyte, model.weight_bytes);
  print_values("inputs", model.inputs);
  print_values("results", model.results);
  fmt::print("ops:\n");
  for (const auto& [name, count] : model.op_counts) {
    const bool supported = std::ranges::count(model.unsupported_ops, name) == 0;
    fmt::print("{:>6}  {}{}\n", count, printable(name), supported ? "" : "  (unsupported)");
  }
}

void print_json(const ModelInfo& model) {
  JsonWriter json;
  const auto write_value = [&](const ValueInfo& value) {
    json.field("name", value.name);
    if (value.constant) {
      json.field("constant", describe(*value.constant));
    } else {
      json.field("dtype", dtype_name(value.dtype));
      json.field("shape", value.sizes);
    }
  };
  json.field("format", model.format);
  json.field("producer", model.producer);
  json.field("weight_bytes", model.weight_bytes);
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
