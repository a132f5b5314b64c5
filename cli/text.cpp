// Text for people: error messages, and names and shapes that came from a file.
#include "text.h"

#include <fmt/format.h>

#include "taper/backends.h"
#include "taper/runtime.h"

namespace taper::cli {

std::string describe(ScalarType dtype, IntArrayRef sizes) {
  return fmt::format("{} [{}]", dtype_name(dtype), fmt::join(sizes, ", "));
}

std::string describe(const ValueInfo& value) {
  if (!value.has_shape) return value.type;
  std::vector<std::string> sizes;
  sizes.reserve(value.sizes.size());
  for (const int64_t size : value.sizes) {
    sizes.push_back(size == ValueInfo::kDynamic ? "?" : std::to_string(size));
  }
  return fmt::format("{} [{}]", dtype_name(value.dtype), fmt::join(sizes, ", "));
}

std::string describe(const IValue& value) {
  if (value.isTensor()) return describe(value.toTensor().dtype(), value.toTensor().sizes());
  if (value.isBool()) return value.toBool() ? "True" : "False";
  if (value.isInt()) return std::to_string(value.toInt());
  if (value.isDouble()) return fmt::format("{:#}", value.toDouble());
  if (value.isString()) return fmt::format("\"{}\"", value.toStringRef());
  return value.tagKind();
}

std::string hardware_name(Device device) {
  if (device.is_cpu()) return cpu_isa();
  BackendInfo backend = backend_info(device.type());
  // In a build with HIP and without CUDA, the AMD GPU goes by the name cuda.
  if (!backend.built) backend = backend_info(kHIP);
  return printable(backend.devices.at(device.index()));
}

}  // namespace taper::cli
