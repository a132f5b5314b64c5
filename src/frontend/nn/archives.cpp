// Saving and loading the parameters and buffers of an nn::Module.
#include "core/check.h"
#include "frontend/reading.h"
#include "taper/nn/module.h"

namespace taper::nn {

using serialize::InputArchive;
using serialize::OutputArchive;
using serialize::Reading;

void Module::save(OutputArchive& archive) const {
  for (const auto& parameter : named_parameters(/*recurse=*/false))
    archive.write(parameter.key(), parameter.value());
  for (const auto& buffer : named_buffers(/*recurse=*/false))
    archive.write(buffer.key(), buffer.value(), /*is_buffer=*/true);
  for (const auto& child : named_children()) {
    if (!child.value()->is_serializable()) continue;
    OutputArchive nested;
    child.value()->save(nested);
    archive.write(child.key(), nested);
  }
}

void Module::load(InputArchive& archive) {
  const std::shared_ptr<Reading> reading = Reading::of(archive);
  reading->all_or_nothing(Reading::Extras::kAllowed, [&] {
    reading->expect_no_other_tensors(archive);
    for (const auto& tensors : {named_parameters(false), named_buffers(false)}) {
      for (const auto& tensor : tensors) reading->read_like(archive, tensor.key(), tensor.value());
    }
    for (const auto& child : named_children()) {
      if (!child.value()->is_serializable()) continue;
      InputArchive nested = Reading::nested_or_empty(archive, child.key());
      child.value()->load(nested);
    }
  });
}

OutputArchive& operator<<(OutputArchive& archive, const std::shared_ptr<Module>& module) {
  TAPER_CHECK(module != nullptr, "expected a module to save, got an empty holder");
  module->save(archive);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, const std::shared_ptr<Module>& module) {
  TAPER_CHECK(module != nullptr, "expected a module to load into, got an empty holder");
  module->load(archive);
  return archive;
}

}  // namespace taper::nn
