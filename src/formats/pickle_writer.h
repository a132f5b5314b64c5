// Writing the pickles that PyTorch reads.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "formats/zip_writer.h"
#include "program/type.h"

namespace taper::formats {

// That of an archive with no code that could depend on it.
inline constexpr std::string_view kArchiveVersion = "3\n";

// How one object of a TorchScript model is saved.
struct PickledObject {
  std::string class_name;
  std::span<const program::Type> attribute_types;  // may be empty
  // What `__getstate__` gave, which stands for the attributes.
  std::optional<IValue> state;
  program::Type state_type;
};

using DescribeObject = std::function<PickledObject(const IValue&)>;

// Writes the entry "data.pkl", and its tensors to the folder "data". With `describe` it is
// TorchScript's, whose lists and dicts name their types. Without, it holds only what
// `torch.load(weights_only=True)` takes.
void write_pickle(ZipWriter& archive, const IValue& value, const DescribeObject& describe = {});

}  // namespace taper::formats
