// Every elementwise kernel. Integers wrap, and a predicate gives 1 or 0 in the type it computes in.
#pragma once

#include "backends/cpu/elementwise.h"

namespace taper::cpu::kernels {

// For all three compute types.
extern const ElementKernel kAdd, kSubtract, kMultiply, kPower;
extern const ElementKernel kMaximum, kMinimum;  // NaN wins
// These throw when they divide an integer by zero.
extern const ElementKernel kDivideTrunc, kDivideFloor, kRemainder, kFmod;
extern const ElementKernel kNegate, kAbs, kSign, kFloor, kCeil, kRound, kTrunc;
extern const ElementKernel kEqual, kNotEqual, kLess, kLessEqual;
extern const ElementKernel kLogicalAnd, kLogicalOr, kLogicalXor;
extern const ElementKernel kWhere;  // condition, if true, if false

// For int64 alone.
extern const ElementKernel kBitwiseAnd, kBitwiseOr, kBitwiseXor, kGcd, kLcm;
extern const ElementKernel kShiftLeft, kShiftRight;  // a negative count shifts all bits out

// For float32 and float64 alone.
extern const ElementKernel kDivide, kAtan2, kHypot, kCopysign, kLogAddExp;
extern const ElementKernel kLerp;  // start, end, weight
extern const ElementKernel kReciprocal, kSqrt, kRsqrt, kErf, kErfc, kErfinv;
extern const ElementKernel kExp, kExp2, kExpm1, kLog, kLog2, kLog10, kLog1p;
extern const ElementKernel kSin, kCos, kTan, kAsin, kAcos, kAtan;
extern const ElementKernel kSinh, kCosh, kTanh, kAsinh, kAcosh, kAtanh;
extern const ElementKernel kLowerGamma, kUpperGamma, kZeta;  // see special_functions.h
extern const ElementKernel kBesselJ, kBesselY, kScaledBesselI, kScaledBesselK;  // parameter: order
extern const ElementKernel kSigmoid, kLogSigmoid, kSilu, kGelu, kGeluTanh, kMish;
extern const ElementKernel kHardsigmoid, kHardswish;
extern const ElementKernel kPrelu;      // x, slope
extern const ElementKernel kClamp;      // parameters: low and high, neither of them NaN
extern const ElementKernel kLeakyRelu;  // parameter: slope
extern const ElementKernel kElu;        // parameters: alpha, input scale
extern const ElementKernel kSoftplus;   // parameters: beta, threshold

// Twins of kMaximum, kMinimum and kClamp, which differ only in the derivative at a tie: the first
// argument of the first two gets the whole gradient, and that of the last gets none.
extern const ElementKernel kRaise, kLower, kOpenClamp;
// Twins of kSqrt, kRsqrt and kReciprocal for `pow`, whose derivative reads the input and not the
// result.
extern const ElementKernel kPowerHalf, kPowerMinusHalf, kPowerMinusOne;

}  // namespace taper::cpu::kernels
