// IValue: any value that a program takes, passes between ops, or returns.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <type_traits>
#include <utility>
#include <variant>
#include <vector>

#include "taper/tensor.h"

namespace taper {

class IValue;

template <class T>
class List;
template <class Key, class Value>
class Dict;

namespace ivalue {
class Tuple;
struct ListData;
struct DictData;
struct Object;
}  // namespace ivalue

namespace jit {
class Module;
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
  template <class T>
  IValue(const List<T>& list) : IValue(list.value_) {}
  template <class Key, class Value>
  IValue(const Dict<Key, Value>& dict) : IValue(dict.value_) {}
  template <class T>
  IValue(const std::optional<T>& value) : IValue(value ? IValue(*value) : IValue()) {}
  template <class... T>
  IValue(const std::tuple<T...>& tuple);
  IValue(std::shared_ptr<ivalue::DictData> dict) : value_(std::move(dict)) {}
  IValue(std::shared_ptr<ivalue::Object> object) : value_(std::move(object)) {}

  bool isNone() const { return holds<std::monostate>(); }
  bool isTensor() const { return holds<Tensor>(); }
  bool isScalar() const { return holds<Scalar>(); }
  bool isBool() const { return isScalar() && toScalar().type() == kBool; }
  bool isInt() const { return isScalar() && toScalar().type() == kLong; }
  bool isDouble() const { return isScalar() && toScalar().type() == kDouble; }
  bool isString() const { return holds<String>(); }
  bool isDevice() const { return holds<Device>(); }
  bool isList() const { return holds<ListPtr>(); }
  bool isTensorList() const;
  bool isTuple() const { return holds<Tuple>(); }
  bool isGenericDict() const { return holds<DictPtr>(); }
  bool isObject() const { return holds<ObjectPtr>(); }
  bool isModule() const;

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
  // These are handles, which share their elements with this value.
  List<IValue> toList() const;
  List<Tensor> toTensorList() const;
  Dict<IValue, IValue> toGenericDict() const;
  jit::Module toModule() const;

  template <class T>
  T to() const {
    if constexpr (std::is_same_v<T, IValue>) {
      return *this;
    } else if constexpr (std::is_same_v<T, Tensor>) {
      return toTensor();
    } else if constexpr (std::is_same_v<T, std::string>) {
      return toStringRef();
    } else if constexpr (std::is_arithmetic_v<T>) {
      return toScalar().to<T>();
    } else {
      return T(*this);
    }
  }

  // For taper's own use.
  ivalue::ListData& list_data() const;
  ivalue::DictData& dict_data() const;
  const std::shared_ptr<ivalue::Object>& toObject() const;

  // The kind of value, such as "Tensor" or "Int".
  std::string tagKind() const;

 private:
  using String = std::shared_ptr<const std::string>;
  using ListPtr = std::shared_ptr<ivalue::ListData>;
  using DictPtr = std::shared_ptr<ivalue::DictData>;
  using ObjectPtr = std::shared_ptr<ivalue::Object>;
  using Tuple = std::shared_ptr<ivalue::Tuple>;

  template <class T>
  bool holds() const {
    return std::holds_alternative<T>(value_);
  }
  void expect(bool matches, const char* kind) const;

  std::variant<std::monostate, Tensor, Scalar, String, Device, ListPtr, Tuple, DictPtr, ObjectPtr>
      value_;
};

namespace ivalue {

class Tuple {
 public:
  explicit Tuple(std::vector<IValue> elements) : elements_(std::move(elements)) {}
  static std::shared_ptr<Tuple> create(std::vector<IValue> elements) {
    return std::make_shared<Tuple>(std::move(elements));
  }
  template <class... T, std::enable_if_t<(sizeof...(T) > 1), int> = 0>
  static std::shared_ptr<Tuple> create(const T&... elements) {
    return create({IValue(elements)...});
  }
  const std::vector<IValue>& elements() const { return elements_; }
  size_t size() const { return elements_.size(); }

 private:
  std::vector<IValue> elements_;
};

}  // namespace ivalue

template <class... T>
IValue::IValue(const std::tuple<T...>& tuple)
    : IValue(std::apply(
          [](const T&... each) { return ivalue::Tuple::create(std::vector{IValue(each)...}); },
          tuple)) {}

}  // namespace taper
