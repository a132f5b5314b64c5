// Runs a chain of elementwise functions. A thread takes one element, or with VECTOR four that lie
// side by side: an input then suits `load_packed`, or has stride 0 along them.
#define PARAMETERS ChainParameters
#include "common.inc"
#include "number.inc"

DEVICE Number truth(bool value) { return Number(value ? 1 : 0); }
DEVICE bool is_true(Number x) { return !are_equal(x, Number(0)); }

#if INTEGERS

// Of sizes, since GLSL leaves the remainder of negative numbers undefined.
DEVICE Number divide(int op, Number a, Number b) {
  if (b == 0) {
    report_fault(p.check, uvec2(0U, 0U));
    return b;
  }
  Number size = int64_t(uint64_t(a < 0 ? minus(Number(0), a) : a) /
                        uint64_t(b < 0 ? minus(Number(0), b) : b));
  Number whole = (a < 0) != (b < 0) ? minus(Number(0), size) : size;
  Number rest = minus(a, times(whole, b));
  bool rounded_up = rest != 0 && (rest < 0) != (b < 0);
  if (op == kOpDivideTrunc) return whole;
  if (op == kOpDivideFloor) return rounded_up ? whole - 1 : whole;
  return op == kOpRemainder && rounded_up ? rest + b : rest;
}

DEVICE Number apply_own(Function function, Number a, Number b, Number c) {
  switch (function.op) {
    case kOpAbs: return a < 0 ? minus(Number(0), a) : a;
    case kOpNegate: return minus(Number(0), a);
    case kOpBitwiseAnd: return a & b;
    case kOpBitwiseOr: return a | b;
    case kOpBitwiseXor: return a ^ b;
    case kOpShiftLeft: return b >= 0 && b < 64 ? int64_t(uint64_t(a) << int(b)) : Number(0);
    case kOpShiftRight: return a >> (b >= 0 && b < 64 ? int(b) : 63);
    default: return function.op >= kOpDivideTrunc ? divide(function.op, a, b) : a;
  }
}

#else
#include "activations.inc"

DEVICE float hypotenuse(float width, float height) {
  if (isinf(width)) return width;
  if (isinf(height) || width == 0.0F) return height;
  float larger = maximum(width, height);
  float ratio = divided(minimum(width, height), larger);
  return larger * sqrt(ratio * ratio + 1.0F);
}

DEVICE float apply_own(Function function, float a, float b, float c) {
  switch (function.op) {
    case kOpAbs: return abs(a);
    case kOpNegate: return -a;
    case kOpDivide: return divided(a, b);
    case kOpFloor: return floor(a);
    case kOpCeil: return ceil(a);
    case kOpRound: return roundEven(a);
    case kOpTrunc: return trunc(a);
    case kOpPower: return power(a, b);
    case kOpLerp: return abs(c) < 0.5F ? a + c * (b - a) : b - (1.0F - c) * (b - a);
    case kOpHypot: return hypotenuse(abs(a), abs(b));
    case kOpReciprocal: return divided(1.0F, a);
    case kOpSqrt: return sqrt(a);
    case kOpRsqrt: return inversesqrt(a);
    case kOpErf: return erf(a);
    case kOpExp: return exp(a);
    case kOpExp2: return exp2(a);
    case kOpExpm1: return expm1(a);
    case kOpLog: return logarithm(a);
    case kOpLog1p: return log1p(a);
    case kOpSin: return sine(a);
    case kOpCos: return cosine(a);
    case kOpPrelu: return a > 0.0F ? a : a * b;
    case kOpMish: return a * hyperbolic_tangent(log1p(exp(a)));
    case kOpLogSigmoid: return minimum(a, 0.0F) - log1p(exp(-abs(a)));
    case kOpElu: return a > 0.0F ? a : function.first * expm1(a * function.second);
    default:
      return a * function.first > function.second ? a
                                                  : log1p(exp(a * function.first)) / function.first;
  }
}

#endif

// The ops from kOpMaximum to kOpWhere.
DEVICE Number compare(int op, Number a, Number b, Number c) {
  if (op == kOpWhere) return is_true(a) ? b : c;
  if (op <= kOpMinimum) return op == kOpMaximum ? maximum(a, b) : minimum(a, b);
  if (op <= kOpNotEqual) return truth(are_equal(a, b) == (op == kOpEqual));
  if (op <= kOpLessEqual) return truth(op == kOpLess ? a < b : a <= b);
  if (op == kOpLogicalXor) return truth(is_true(a) != is_true(b));
  return truth(op == kOpLogicalAnd ? is_true(a) && is_true(b) : is_true(a) || is_true(b));
}

DEVICE Number apply(Function function, Number a, Number b, Number c) {
  if (function.op >= kOpMaximum && function.op <= kOpWhere) return compare(function.op, a, b, c);
  switch (function.op) {
    case kOpAdd: return plus(a, b);
    case kOpSubtract: return minus(a, b);
    case kOpMultiply: return times(a, b);
    case kOpSign: return truth(a > Number(0)) - truth(a < Number(0));
    default: return apply_own(function, a, b, c);
  }
}

#if VECTOR
#define Value vec4

DEVICE Value load_value(int slot, int index) {
  if (is_vector(slot)) return load_packed(slot, index);
  return vec4(load_real(slot, index));
}

DEVICE void store_value(int index, Value value) { store_packed(kOutput, index, value); }

DEVICE Value rotated(Value value, float last) { return vec4(value.y, value.z, value.w, last); }

DEVICE Value compute(Function function, Value a, Value b, Value c) {
  if (function.op == kOpAdd) return a + b;
  if (function.op == kOpMultiply) return a * b;
  if (function.op == kOpSubtract) return a - b;
  if (function.op >= kOpMaximum && function.op <= kOpWhere) {
    UNROLL
    for (int i = 0; i < 4; ++i) a[i] = compare(function.op, a[i], b[i], c[i]);
    return a;
  }
  if (function.op <= kLastActivation) return activate(function, a);
  // A loop keeps the rarer functions in the binary once.
  ROLLED
  for (int i = 0; i < 4; ++i) {
    a = rotated(a, apply(function, a.x, b.x, c.x));
    b = rotated(b, b.x);
    c = rotated(c, c.x);
  }
  return a;
}

#else
#define Value Number

DEVICE Value load_value(int slot, int index) { return load_number(slot, index); }
DEVICE void store_value(int index, Value value) { store_number(kOutput, index, value); }

DEVICE Value compute(Function function, Value a, Value b, Value c) {
#if !INTEGERS
  if (function.op <= kLastActivation) return activate(function, vec4(a)).x;
#endif
  return apply(function, a, b, c);
}

#endif

// Indexed only by constants, so that they stay in registers.
Value registers[kRegisters];

DEVICE Value read_place(int place) {
  if (place >= kRegisters) return Value(number_from_bits(bits_of(p.constants[place - kRegisters])));
  if (place < 2) return place == 0 ? registers[0] : registers[1];
  Value value = registers[2];
  UNROLL
  for (int i = 3; i < kRegisters; ++i) value = i == place ? registers[i] : value;
  return value;
}

DEVICE void run() {
  if (global_index() >= p.count) return;
  Offsets offsets = outer_offsets(global_index());
  UNROLL
  for (int i = 0; i < kRegisters; ++i) registers[i] = Value(Number(0));
  UNROLL
  for (int i = 0; i < kMostChainInputs; ++i) {
    if (i < p.inputs) registers[i] = load_value(kInput + i, offsets.at[kInput + i]);
  }
  Value result = registers[0];
  ROLLED
  for (int number = 0; number < p.steps; ++number) {
    int places = int(p.chain[number].places);
    result = compute(p.chain[number].function, read_place(places & 255),
                     read_place((places >> 8) & 255), read_place((places >> 16) & 255));
    if (number + 1 == p.steps) break;
    UNROLL
    for (int i = 0; i < kRegisters; ++i) registers[i] = i == places >> 24 ? result : registers[i];
  }
  store_value(offsets.at[kOutput], result);
}
