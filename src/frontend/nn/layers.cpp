// The steps that many built-in modules share.
#include "frontend/nn/layers.h"

#include <cmath>

#include "taper/nn/init.h"

namespace taper::nn {

void describe(std::ostream& out, const char* family, size_t rank,
              std::initializer_list<Field> fields) {
  out << "torch::nn::" << family;
  if (rank != 0) out << rank << 'd';
  out << '(';
  const char* separator = "";
  for (const Field& field : fields) {
    if (field.value == nullptr) continue;
    out << std::exchange(separator, ", ");
    if (field.name != nullptr) out << field.name << '=';
    field.print(out, field.value);
  }
  out << ')';
}

void describe(std::ostream& out, const char* name, std::initializer_list<Field> fields) {
  describe(out, name, 0, fields);
}

std::vector<std::pair<unsigned, AnyValue>> optional_tensors(unsigned first, unsigned count) {
  std::vector<std::pair<unsigned, AnyValue>> defaults;
  defaults.reserve(count);
  for (unsigned index = 0; index < count; ++index) defaults.emplace_back(first + index, Tensor());
  return defaults;
}

Tensor add_parameter(Module& owner, const std::string& name, IntArrayRef sizes, bool is_wanted) {
  return owner.register_parameter(name, is_wanted ? empty(sizes) : Tensor());
}

void fill_uniform(TensorList tensors, int64_t fan) {
  const double bound = fan > 0 ? 1 / std::sqrt(double(fan)) : 0;
  for (const Tensor& tensor : tensors) {
    if (tensor.defined()) init::uniform_(tensor, -bound, bound);
  }
}

IntArrayRef trailing_axes(IntArrayRef output_size, size_t axes) {
  TAPER_CHECK(output_size.size() >= axes && output_size.size() <= axes + 2,
              "expected an output size of ", axes, " to ", axes + 2, " numbers, got ", output_size);
  return output_size.slice(output_size.size() - axes);
}

}  // namespace taper::nn
