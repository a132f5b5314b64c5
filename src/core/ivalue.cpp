#include "taper/ivalue.h"

#include <algorithm>

#include "core/check.h"
#include "core/containers.h"

namespace taper {
namespace {

template <class T, class Convert>
std::vector<T> convert_all(ArrayRef<IValue> list, Convert convert) {
  std::vector<T> converted;
  converted.reserve(list.size());
  for (const IValue& element : list) converted.push_back(convert(element));
  return converted;
}

}  // namespace

void IValue::set_examples(std::vector<IValue> examples) const {
  (isList() ? list_data().examples : dict_data().examples) = std::move(examples);
}

IValue::IValue(std::vector<IValue> list) : value_(std::make_shared<ivalue::ListData>()) {
  list_data().elements = std::move(list);
}

bool IValue::is_list_of(bool (IValue::*is_element)() const) const {
  return isList() && std::ranges::all_of(toListRef(), is_element);
}

bool IValue::isModule() const {
  return isObject() && toObject()->type->kind == ivalue::ObjectType::kModule;
}

void IValue::expect(bool matches, const char* kind) const {
  TAPER_CHECK(matches, "expected ", kind, ", got ", tagKind());
}

bool IValue::equals(const IValue& other) const { return ivalue::are_equal(*this, other); }

bool IValue::isSameIdentity(const IValue& other) const {
  const void* identity = ivalue::identity_of(*this);
  return identity != nullptr ? identity == ivalue::identity_of(other) : equals(other);
}

std::string IValue::tagKind() const {
  if (isTensor()) return "Tensor";
  if (const Scalar* number = std::get_if<Scalar>(&value_)) {
    if (number->isBoolean()) return "Bool";
    return number->isFloatingPoint() ? "Double" : "Int";
  }
  if (isString()) return "String";
  if (isDevice()) return "Device";
  if (isList()) return "List";
  if (isGenericDict()) return "GenericDict";
  if (isObject()) return "Object";
  return isTuple() ? "Tuple" : "None";
}

const Tensor& IValue::toTensor() const& {
  expect(isTensor(), "Tensor");
  return std::get<Tensor>(value_);
}

Scalar IValue::toScalar() const {
  expect(isScalar(), "a number");
  return std::get<Scalar>(value_);
}

bool IValue::toBool() const {
  expect(isBool(), "Bool");
  return toScalar().toBool();
}

int64_t IValue::toInt() const {
  expect(isInt(), "Int");
  return toScalar().toLong();
}

double IValue::toDouble() const {
  expect(isDouble(), "Double");
  return toScalar().toDouble();
}

const std::string& IValue::toStringRef() const {
  expect(isString(), "String");
  return *std::get<String>(value_);
}

Device IValue::toDevice() const {
  expect(isDevice(), "Device");
  return std::get<Device>(value_);
}

ScalarType IValue::toScalarType() const {
  const int64_t number = toInt();
  const auto type = static_cast<ScalarType>(number);
  TAPER_CHECK(static_cast<int64_t>(type) == number &&
                  ((type >= kByte && type <= kDouble) || isComplexType(type) || type == kBool ||
                   type == kBFloat16),
              "taper has no dtype with the number ", number);
  return type;
}

Layout IValue::toLayout() const {
  TAPER_CHECK(toInt() == 0, "only strided tensors are supported, got layout number ", toInt());
  return kStrided;
}

MemoryFormat IValue::toMemoryFormat() const {
  TAPER_CHECK(toInt() >= 0 && toInt() <= static_cast<int64_t>(MemoryFormat::ChannelsLast3d),
              "there is no memory format with the number ", toInt());
  return static_cast<MemoryFormat>(toInt());
}

ivalue::ListData& IValue::list_data() const {
  expect(isList(), "List");
  return *std::get<ListPtr>(value_);
}

ivalue::DictData& IValue::dict_data() const {
  expect(isGenericDict(), "GenericDict");
  return *std::get<DictPtr>(value_);
}

const std::shared_ptr<ivalue::Object>& IValue::toObject() const {
  expect(isObject(), "Object");
  return std::get<ObjectPtr>(value_);
}

ArrayRef<IValue> IValue::toListRef() const { return list_data().elements; }
List<IValue> IValue::toList() const { return List<IValue>(*this); }
List<Tensor> IValue::toTensorList() const { return List<Tensor>(*this); }
List<int64_t> IValue::toIntList() const { return List<int64_t>(*this); }
List<double> IValue::toDoubleList() const { return List<double>(*this); }
List<bool> IValue::toBoolList() const { return List<bool>(*this); }
Dict<IValue, IValue> IValue::toGenericDict() const { return Dict<IValue, IValue>(*this); }

std::vector<Tensor> IValue::toTensorVector() const {
  return convert_all<Tensor>(toListRef(), [](const IValue& value) { return value.toTensor(); });
}

std::vector<int64_t> IValue::toIntVector() const {
  return convert_all<int64_t>(toListRef(), [](const IValue& value) { return value.toInt(); });
}

std::vector<double> IValue::toDoubleVector() const {
  return convert_all<double>(toListRef(),
                             [](const IValue& value) { return value.toScalar().toDouble(); });
}

std::shared_ptr<ivalue::Tuple> IValue::toTuple() const {
  expect(isTuple(), "Tuple");
  return std::get<Tuple>(value_);
}

}  // namespace taper
