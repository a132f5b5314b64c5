// The small types of torch.export's JSON schema (torch/_export/serde/schema.py).
#pragma once

#include <map>
#include <string_view>
#include <vector>

#include "core/tensor_impl.h"
#include "formats/json.h"
#include "taper/module.h"

namespace taper::formats::pt2 {

// Stands for a size, stride or offset that is an expression.
inline constexpr int64_t kSymbolic = ValueInfo::kDynamic;

struct TensorMeta {
  ScalarType dtype = kFloat;
  Geometry geometry;
  Geometry example;  // with the values at export in place of expressions, where there were any
};

// The device is left out: whatever it was at export, `load` and `to` decide it.
TensorMeta read_tensor_meta(const Json& meta);

// The members of a graph's "tensor_values", by name.
class TensorTable {
 public:
  explicit TensorTable(const Json& graph);

  const Json& operator[](std::string_view name) const;

 private:
  std::map<std::string_view, const Json*> metas_;
};

// One Argument: a literal, a reference to a value of the graph, or a list of arguments.
struct Argument {
  enum class Kind : uint8_t { kLiteral, kReference, kList };

  Kind kind = Kind::kLiteral;
  // The literal. For a reference, an undefined tensor or a number of the right type.
  IValue value;
  std::string_view name;
  std::vector<Argument> elements;
};

// Throws for a type of argument that taper lacks. A list of literals is itself a literal.
Argument read_argument(const Json& argument);

}  // namespace taper::formats::pt2
