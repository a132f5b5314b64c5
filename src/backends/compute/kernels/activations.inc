// The functions that a product can apply to its results.

// NaN stays.
DEVICE float clamped(float x, float low, float high) {
  return is_nan(x) ? x : min(max(x, low), high);
}

DEVICE float logistic(float x) { return 1.0F / (1.0F + exp(-x)); }
DEVICE float hard_logistic(float x) { return clamped(x + 3.0F, 0.0F, 6.0F) * (1.0F / 6.0F); }
DEVICE float gelu(float x) { return x * normal_distribution(x); }
DEVICE float gelu_tanh(float x) { return x * logistic(1.59576912F * (x + 0.044715F * x * x * x)); }

#define FOR_EACH_OF_FOUR(expression) \
  UNROLL                             \
  for (int i = 0; i < 4; ++i) {      \
    float x = values[i];             \
    values[i] = expression;          \
  }                                  \
  break

DEVICE vec4 activate(Function function, vec4 values) {
  if (function.op == kOpIdentity) return values;
  switch (function.op) {
    case kOpClamp: FOR_EACH_OF_FOUR(clamped(x, function.first, function.second));
    case kOpLeakyRelu: FOR_EACH_OF_FOUR(x > 0.0F ? x : x * function.first);
    case kOpHardsigmoid: FOR_EACH_OF_FOUR(hard_logistic(x));
    case kOpHardswish: FOR_EACH_OF_FOUR(x * hard_logistic(x));
    case kOpSigmoid: FOR_EACH_OF_FOUR(logistic(x));
    case kOpSilu: FOR_EACH_OF_FOUR(x * logistic(x));
    case kOpGelu: FOR_EACH_OF_FOUR(gelu(x));
    case kOpGeluTanh: FOR_EACH_OF_FOUR(gelu_tanh(x));
    case kOpTanh: FOR_EACH_OF_FOUR(hyperbolic_tangent(x));
    default: break;
  }
  return values;
}
