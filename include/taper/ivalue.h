// IValue: any value that a program takes, passes between ops, or returns.
#pragma once

#include <array>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <unordered_map>
#include <utility>
#include <variant>
#include <vector>

#include "taper/tensor.h"

namespace taper {

class IValue;

template <class Key, class Value>
class Dict;

namespace ivalue {
class Tuple;
struct ListData;
struct DictData;
struct Object;

struct ConstantString : std::string {
  explicit ConstantString(std::string text) : std::string(std::move(text)) {}
  const std::string& string() const { return *this; }
};
}  // namespace ivalue

namespace jit {
class Module;
}

namespace detail {
// `from` gives the T that a value holds.
template <class T>
struct Unwrap;
}  // namespace detail

class TAPER_API IValue {
 public:
  IValue() = default;
  IValue(std::nullopt_t) {}
  IValue(Tensor tensor) : value_(std::move(tensor)) {}
  IValue(const Scalar& number) : value_(number) {}
  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  IValue(T number) : value_(Scalar(number)) {}
  IValue(std::string text) : value_(std::make_shared<ivalue::ConstantString>(std::move(text))) {}
  IValue(std::string_view text) : IValue(std::string(text)) {}
  IValue(const char* text) : IValue(std::string(text)) {}
  IValue(Device device) : value_(device) {}
  // As in libtorch, these enumerations travel as integers.
  IValue(ScalarType type) : IValue(static_cast<int64_t>(type)) {}
  IValue(TypeMeta type) : IValue(type.toScalarType()) {}
  IValue(Layout layout) : IValue(static_cast<int64_t>(layout)) {}
  IValue(MemoryFormat format) : IValue(static_cast<int64_t>(format)) {}
  IValue(std::shared_ptr<ivalue::Tuple> tuple) : value_(std::move(tuple)) {}
  IValue(std::vector<IValue> list);
  template <class T>
  IValue(const std::vector<T>& list) : IValue(std::vector<IValue>(list.begin(), list.end())) {
    if (list.empty()) declare_elements<T>();
  }
  template <class T>
  IValue(ArrayRef<T> list) : IValue(std::vector<IValue>(list.begin(), list.end())) {
    if (list.empty()) declare_elements<T>();
  }
  template <class T, size_t Length>
  IValue(const std::array<T, Length>& list) : IValue(ArrayRef<T>(list)) {}
  template <class Key, class Value>
  IValue(const std::unordered_map<Key, Value>& map) : IValue(dict_of<Dict<Key, Value>>(map)) {}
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
  bool isTensorList() const { return is_list_of(&IValue::isTensor); }
  bool isIntList() const { return is_list_of(&IValue::isInt); }
  bool isDoubleList() const { return is_list_of(&IValue::isDouble); }
  bool isBoolList() const { return is_list_of(&IValue::isBool); }
  bool isTuple() const { return holds<Tuple>(); }
  bool isGenericDict() const { return holds<DictPtr>(); }
  bool isObject() const { return holds<ObjectPtr>(); }
  bool isModule() const;

  // Each of these throws, naming both kinds, when the value is of another kind.
  const Tensor& toTensor() const&;
  Tensor& toTensor() & { return const_cast<Tensor&>(std::as_const(*this).toTensor()); }
  Tensor toTensor() && { return std::as_const(*this).toTensor(); }
  Scalar toScalar() const;
  bool toBool() const;
  int64_t toInt() const;
  double toDouble() const;
  const std::string& toStringRef() const;
  std::string_view toStringView() const { return toStringRef(); }
  std::shared_ptr<const ivalue::ConstantString> toString() const {
    expect(isString(), "String");
    return *std::get_if<String>(&value_);
  }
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
  List<int64_t> toIntList() const;
  List<double> toDoubleList() const;
  List<bool> toBoolList() const;
  Dict<IValue, IValue> toGenericDict() const;
  jit::Module toModule() const;

  // T may also be a vector, a tuple, an optional, a List or a Dict.
  template <class T>
  T to() const {
    static_assert(std::is_same_v<T, decltype(detail::Unwrap<T>::from(*this))>,
                  "an ArrayRef would outlive its elements; ask for a std::vector");
    return detail::Unwrap<T>::from(*this);
  }
  template <class T>
  std::optional<T> toOptional() const {
    return to<std::optional<T>>();
  }

  // Whether both are the same tensor or container, or are equal numbers, strings or Nones.
  bool isSameIdentity(const IValue& other) const;
  bool is(const IValue& other) const { return isSameIdentity(other); }
  // With copies of the tensors and containers in it.
  IValue deepcopy() const;
  // Python's `==`, except that tensors are equal only if they are the same.
  bool equals(const IValue& other) const;
  bool operator==(const IValue& other) const { return equals(other); }
  bool operator!=(const IValue& other) const { return !equals(other); }

  // For taper's own use.
  ivalue::ListData& list_data() const;
  ivalue::DictData& dict_data() const;
  const std::shared_ptr<ivalue::Object>& toObject() const;

  // The kind of value, such as "Tensor" or "Int".
  std::string tagKind() const;

 private:
  using String = std::shared_ptr<const ivalue::ConstantString>;
  using ListPtr = std::shared_ptr<ivalue::ListData>;
  using DictPtr = std::shared_ptr<ivalue::DictData>;
  using ObjectPtr = std::shared_ptr<ivalue::Object>;
  using Tuple = std::shared_ptr<ivalue::Tuple>;

  template <class T>
  bool holds() const {
    return std::holds_alternative<T>(value_);
  }
  void expect(bool matches, const char* kind) const;

  template <class Key, class Value>
  friend class Dict;
  // So that a list or a dict is saved with its type while it is empty.
  template <class... T>
  void declare_elements() const {
    if constexpr (((std::is_arithmetic_v<T> || std::is_same_v<T, std::string> ||
                    std::is_same_v<T, Tensor>) &&
                   ...)) {
      set_examples({IValue(T())...});
    }
  }
  void set_examples(std::vector<IValue> examples) const;
  bool is_list_of(bool (IValue::*is_element)() const) const;

  template <class Result, class Map>
  static Result dict_of(const Map& map) {
    Result dict;
    for (const auto& [key, value] : map) dict.insert(key, value);
    return dict;
  }

  std::variant<std::monostate, Tensor, Scalar, String, Device, ListPtr, Tuple, DictPtr, ObjectPtr>
      value_;
};

namespace ivalue {

struct TupleElements : std::vector<IValue> {
  explicit TupleElements(std::vector<IValue> elements) : vector(std::move(elements)) {}
  std::vector<IValue> vec() const { return *this; }
};

class Tuple {
 public:
  explicit Tuple(std::vector<IValue> elements) : elements_(std::move(elements)) {}
  static std::shared_ptr<Tuple> create(std::vector<IValue> elements) {
    return std::make_shared<Tuple>(std::move(elements));
  }
  template <
      class... T,
      std::enable_if_t<
          (sizeof...(T) > 1) || !(std::is_convertible_v<T, std::vector<IValue>> && ...), int> = 0>
  static std::shared_ptr<Tuple> create(const T&... elements) {
    return create(std::vector{IValue(elements)...});
  }
  const TupleElements& elements() const { return elements_; }
  size_t size() const { return elements_.size(); }

 private:
  TupleElements elements_;
};

}  // namespace ivalue

template <class... T>
IValue::IValue(const std::tuple<T...>& tuple)
    : IValue(std::apply(
          [](const T&... each) { return ivalue::Tuple::create(std::vector{IValue(each)...}); },
          tuple)) {}

namespace detail {

template <class T>
struct Unwrap {
  static T from(const IValue& value) {
    if constexpr (std::is_same_v<T, Tensor>) {
      return value.toTensor();
    } else if constexpr (std::is_same_v<T, std::string> || std::is_same_v<T, std::string_view>) {
      return value.toStringRef();
    } else if constexpr (std::is_arithmetic_v<T>) {
      return value.toScalar().to<T>();
    } else if constexpr (std::is_same_v<T, Scalar>) {
      return value.toScalar();
    } else if constexpr (std::is_same_v<T, ScalarType>) {
      return value.toScalarType();
    } else if constexpr (std::is_same_v<T, Device>) {
      return value.toDevice();
    } else {
      return T(value);
    }
  }
};

template <class T>
struct Unwrap<std::optional<T>> {
  static auto from(const IValue& value) -> std::optional<decltype(Unwrap<T>::from(value))> {
    if (value.isNone()) return std::nullopt;
    return Unwrap<T>::from(value);
  }
};

template <class T>
struct Unwrap<std::vector<T>> {
  static std::vector<T> from(const IValue& value) { return List<T>(value).vec(); }
};

template <class Key, class Value>
struct Unwrap<std::unordered_map<Key, Value>> {
  static std::unordered_map<Key, Value> from(const IValue& value) {
    std::unordered_map<Key, Value> map;
    for (const auto& entry : Dict<Key, Value>(value)) map.emplace(entry.key(), entry.value());
    return map;
  }
};

template <>
struct Unwrap<std::shared_ptr<ivalue::Tuple>> {
  static std::shared_ptr<ivalue::Tuple> from(const IValue& value) { return value.toTuple(); }
};

// It gives the vector that an ArrayRef can borrow from.
template <class T>
struct Unwrap<ArrayRef<T>> : Unwrap<std::vector<T>> {};

template <class... T>
struct Unwrap<std::tuple<T...>> {
  static std::tuple<T...> from(const IValue& value) {
    const ArrayRef<IValue> elements = value.toTupleRef().elements();
    size_t next = 0;
    const auto take = [&]() -> const IValue& { return elements.at(next++); };
    return {Unwrap<T>::from(take())...};
  }
};

}  // namespace detail

}  // namespace taper
