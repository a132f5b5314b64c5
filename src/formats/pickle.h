// Reading the pickles that PyTorch writes. Nothing is run: a global is one of a fixed list, or a
// class of the model's own, or is refused by its name.
#pragma once

#include <functional>
#include <string_view>

#include "formats/kept_file.h"
#include "formats/storages.h"
#include "taper/ivalue.h"

namespace taper::formats {

// The classes of a TorchScript model, whose names start with "__torch__".
class PickleClasses {
 public:
  virtual ~PickleClasses() = default;
  virtual IValue create(const std::string& name) = 0;
  // Gives the finished value.
  virtual IValue set_state(const IValue& object, const IValue& state) = 0;
  virtual IValue enum_member(const std::string& name, const IValue& value) = 0;
};

// Reads the entry "NAME.pkl", whose tensors lie in the folder "NAME".
IValue read_pickle(const Archive& archive, std::string_view name, StorageReader& storages,
                   PickleClasses* classes = nullptr);

// Reads a whole file that `torch.save` wrote. With `kept`, its tensors are a model's.
IValue read_saved_value(const InputFile& file, KeptFile* kept = nullptr);

// Such as "torch.FloatStorage".
std::string storage_class_of(ScalarType dtype);

}  // namespace taper::formats
