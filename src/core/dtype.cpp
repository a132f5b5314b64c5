#include "taper/dtype.h"

#include "core/check.h"
#include "taper/scalar.h"

namespace taper {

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

int64_t Scalar::toLong() const {
  if (!isFloatingPoint()) return integer_;
  TAPER_CHECK(real_ >= -0x1p63 && real_ < 0x1p63, "the value ", real_, " does not fit in int64");
  return static_cast<int64_t>(real_);
}

}  // namespace taper
