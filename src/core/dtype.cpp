#include "taper/dtype.h"

#include <atomic>

#include "core/check.h"
#include "taper/scalar.h"

namespace taper {
namespace {

constinit std::atomic<ScalarType> default_dtype = kFloat;

}  // namespace

ScalarType promoteTypes(ScalarType a, ScalarType b) {
  if (a == b || b == kBool) return a;
  if (a == kBool) return b;
  if (isComplexType(a) || isComplexType(b)) {
    return toComplexType(promoteTypes(toRealValueType(a), toRealValueType(b)));
  }
  if (isFloatingType(a) != isFloatingType(b)) return isFloatingType(a) ? a : b;
  if (elementSize(a) != elementSize(b)) return elementSize(a) > elementSize(b) ? a : b;
  // uint8 with int8, or float16 with bfloat16: neither holds the other's values.
  return isFloatingType(a) ? kFloat : kShort;
}

const char* dtype_name(ScalarType type) {
  switch (type) {
    case kBool: return "bool";
    case kByte: return "uint8";
    case kChar: return "int8";
    case kShort: return "int16";
    case kInt: return "int32";
    case kLong: return "int64";
    case kHalf: return "float16";
    case kBFloat16: return "bfloat16";
    case kFloat: return "float32";
    case kDouble: return "float64";
    case kComplexFloat: return "complex64";
    case kComplexDouble: return "complex128";
  }
  fail("there is no dtype with the number ", static_cast<int>(type));
}

TypeMeta get_default_dtype() { return TypeMeta(default_dtype.load(std::memory_order_relaxed)); }

void set_default_dtype(TypeMeta dtype) {
  TAPER_CHECK(isFloatingType(dtype), "set_default_dtype: expected a floating-point dtype, got ",
              dtype);
  default_dtype = dtype;
}

std::string_view TypeMeta::name() const {
  switch (type_) {
    case kBool: return "bool";
    case kByte: return "unsigned char";
    case kChar: return "signed char";
    case kShort: return "short int";
    case kInt: return "int";
    case kLong: return "long int";
    case kHalf: return "c10::Half";
    case kBFloat16: return "c10::BFloat16";
    case kFloat: return "float";
    case kDouble: return "double";
    case kComplexFloat: return "c10::complex<float>";
    case kComplexDouble: return "c10::complex<double>";
  }
  return dtype_name(type_);
}

int64_t Scalar::toLong() const {
  if (!isFloatingPoint()) return integer_;
  TAPER_CHECK(real_ >= -0x1p63 && real_ < 0x1p63, "the value ", real_, " does not fit in int64");
  return static_cast<int64_t>(real_);
}

}  // namespace taper
