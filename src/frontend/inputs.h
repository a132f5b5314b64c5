// Checking a caller's inputs to an exported model, and bringing them to the form of the export.
#pragma once

#include <vector>

#include "formats/model.h"

namespace taper::frontend {

// From the arguments of the Python model to its flat inputs.
std::vector<IValue> flatten_arguments(const formats::Model& model,
                                      const std::vector<IValue>& positional,
                                      const Kwargs& keywords);

// The inputs of one call. Unless one needs a change they are the caller's own, at no cost.
class PreparedInputs {
 public:
  // Throws, naming the input that does not suit the model. `given` must outlive this object.
  PreparedInputs(const formats::Model& model, const std::vector<IValue>& given);

  const std::vector<IValue>& values() const { return changed_.empty() ? given_ : changed_; }

  // Passes on to the caller's tensors what the model wrote to their copies.
  void write_back() const;

 private:
  struct StandIn {
    Tensor original;
    Tensor copy;
    uint64_t copy_writes;
    uint64_t original_writes;
  };

  void fill_in_constants(const std::vector<ValueInfo>& expected);
  void match_strides(size_t index, IntArrayRef strides);
  void replace(size_t index, IValue value);

  const std::vector<IValue>& given_;
  std::vector<IValue> changed_;
  std::vector<StandIn> stand_ins_;
};

}  // namespace taper::frontend
