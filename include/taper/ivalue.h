// IValue: any value that a program takes, passes between ops, or returns.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "taper/tensor.h"

namespace taper {

class IValue;

namespace ivalue {
class Tuple;
}

class TAPER_API IValue {
 public:
  IValue() = default;
  IValue(std::nullopt_t) {}
  IValue(Tensor tensor) : value_(std::move(tensor)) {}
  IValue(const Scalar& number) : value_(number) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  IValue(T number) : value_(Scalar(number)) {}
  IValue(std::string text) : value_(std::make_shared<const std::string>(std::move(text))) {}
  IValue(const char* text) : IValue(std::string(text)) {}
  IValue(Device device) : value_(device) {}
  // As in libtorch, these enumerations travel as integers.
  IValue(ScalarType type) : IValue(static_cast<int64_t>(type)) {}
  IValue(Layout layout) : IValue(static_cast<int64_t>(layout)) {}
  IValue(MemoryFormat format) : IValue(static_cast<int64_t>(format)) {}
  IValue(std::shared_ptr<ivalue::Tuple> tuple) : value_(std::move(tuple)) {}
  IValue(std::vector<IValue> list);
  template <class T>
  IValue(const std::vector<T>& list) : IValue(std::vector<IValue>(list.begin(), list.end())) {}

  bool isNone() const { return holds<std::monostate>(); }
  bool isTensor() const { return holds<Tensor>(); }
  bool isScalar() const { return holds<Scalar>(); }
  bool isBool() const { return isScalar() && toScalar().type() == kBool; }
  bool isInt() const { return isScalar() && toScalar().type() == kLong; }
  bool isDouble() const { return isScalar() && toScalar().type() == kDouble; }
  bool isString() const { return holds<String>(); }
  bool isDevice() const { return holds<Device>(); }
  bool isList() const { return holds<List>(); }
  bool isTuple() const { return holds<Tuple>(); }

  // Each of these throws, naming both kinds, when the value is of another kind.
  const Tensor& toTensor() const&;
  Tensor toTensor() && { return std::as_const(*this).toTensor(); }
  Scalar toScalar() const;
  bool toBool() const;
  int64_t toInt() const;
  double toDouble() const;
  const std::string& toStringRef() const;
  Device toDevice() const;
  ScalarType toScalarType() const;
  Layout toLayout() const;
  MemoryFormat toMemoryFormat() const;
  ArrayRef<IValue> toListRef() const;
  std::vector<Tensor> toTensorVector() const;
  std::vector<int64_t> toIntVector() const;
  std::vector<double> toDoubleVector() const;
  std::shared_ptr<ivalue::Tuple> toTuple() const;
  const ivalue::Tuple& toTupleRef() const { return *toTuple(); }

  // The kind of value, such as "Tensor" or "Int".
  std::string tagKind() const;

 private:
  using String = std::shared_ptr<const std::string>;
  using List = std::shared_ptr<std::vector<IValue>>;
  using Tuple = std::shared_ptr<ivalue::Tuple>;

  template <class T>
  bool holds() const {
    return std::holds_alternative<T>(value_);
  }
  void expect(bool matches, const char* kind) const;

  std::variant<std::monostate, Tensor, Scalar, String, Device, List, Tuple> value_;
};

namespace ivalue {

class Tuple {
 public:
  explicit Tuple(std::vector<IValue> elements) : elements_(std::move(elements)) {}
  static std::shared_ptr<Tuple> create(std::vector<IValue> elements) {
    return std::make_shared<Tuple>(std::move(elements));
  }
  const std::vector<IValue>& elements() const { return elements_; }
  size_t size() const { return elements_.size(); }

 private:
  std::vector<IValue> elements_;
};

}  // namespace ivalue
}  // namespace taper
