// The functions that GLSL lacks, or gives with only an absolute bound on their error.

float not_a_number() { return uintBitsToFloat(0x7fc00000U); }
bool is_finite(float x) { return (floatBitsToUint(x) & 0x7f800000U) != 0x7f800000U; }

// The leading 12 bits. Products of such halves are exact.
float upper_half(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000U); }

// GLSL's quotient may be off by 2.5 units in the last place, so that even 6 / 3 need not be 2. The
// exact remainder corrects it.
float divided(float a, float b) {
  float quotient = a / b;
  precise float quotient_rest = quotient - upper_half(quotient);
  precise float b_rest = b - upper_half(b);
  precise float remainder = a - upper_half(quotient) * upper_half(b) -
                            upper_half(quotient) * b_rest - quotient_rest * upper_half(b) -
                            quotient_rest * b_rest;
  precise float corrected = quotient + remainder / b;
  return is_finite(corrected) && abs(a) > 1e-30F && quotient != 0.0F ? corrected : quotient;
}

// log((1 + s) / (1 - s)), for |s| < 0.21.
float log_of_ratio(float s) {
  float t = s * s;
  return 2.0F * s * (1.0F + t * (1.0F / 3.0F + t * (0.2F + t * (1.0F / 7.0F + t * (1.0F / 9.0F)))));
}

float logarithm(float x) {
  if (x < 0.0F) return not_a_number();
  if (!is_finite(x)) return x;
  if (x == 0.0F) return uintBitsToFloat(0xff800000U);
  // The mantissa is taken from sqrt(1/2) up to sqrt(2).
  int exponent = (floatBitsToInt(x) - 0x3f3504f3) >> 23;
  float mantissa = intBitsToFloat(floatBitsToInt(x) - (exponent << 23));
  return float(exponent) * 0.69314718F + log_of_ratio((mantissa - 1.0F) / (mantissa + 1.0F));
}

float log1p(float x) { return abs(x) < 0.3F ? log_of_ratio(x / (x + 2.0F)) : logarithm(1.0F + x); }

float expm1(float x) {
  float series = 1.0F;
  [[unroll]] for (int n = 9; n >= 2; --n)
    series = 1.0F + series * x * (1.0F / float(n));
  return abs(x) < 0.7F ? x * series : exp(x) - 1.0F;
}

float hyperbolic_tangent(float x) {
  float shrunk = expm1(-2.0F * abs(x));
  float size = -shrunk / (shrunk + 2.0F);
  return x < 0.0F ? -size : size;
}

// erfc(x) = t * exp(P(t) - x^2) with t = 1 / (1 + x / 2). P is a least-squares fit, within 1e-7.
float erfc(float x) {
  const float kFit[] =
      float[](0.154171837F, -0.730984214F, 1.27426011F, -0.851839667F, 0.0475497146F,
              -0.0660863483F, 0.0572771665F, 0.381955444F, 0.999169977F, -1.26547396F);
  float t = 1.0F / (1.0F + 0.5F * abs(x));
  float exponent = 0.0F;
  [[unroll]] for (int i = 0; i < kFit.length(); ++i)
    exponent = exponent * t + kFit[i];
  float tail = t * exp(exponent - x * x);
  return x < 0.0F ? 2.0F - tail : tail;
}

float normal_distribution(float x) { return 0.5F * erfc(-0.70710678F * x); }

float erf(float x) {
  float series = 0.0F;
  [[unroll]] for (int n = 7; n >= 0; --n) {
    series = 1.0F / float(2 * n + 1) - series * x * x * (1.0F / float(n + 1));
  }
  return abs(x) < 0.7F ? 1.12837917F * x * series : sign(x) * (1.0F - erfc(abs(x)));
}

// |x| / (2 pi), less its whole turns, in units of 2^-32. It is exact for the largest floats too.
uint turns(float x) {
  // The bits of 1 / (2 pi) after the point, behind a word of zeros.
  const uint kInverse[] =
      uint[](0U, 0x28be60dbU, 0x9391054aU, 0x7f09d5f4U, 0x7d4d3770U, 0x36d8a566U, 0x4f10e410U);
  uint mantissa = (floatBitsToUint(x) & 0x7fffffU) | 0x800000U;
  int skipped = max(int((floatBitsToUint(x) >> 23) & 0xffU) - 150 + 32, 0);
  int word = skipped / 32;
  int shift = skipped % 32;
  uint high = (kInverse[word] << shift) | (kInverse[word + 1] >> 1 >> (31 - shift));
  uint low = (kInverse[word + 1] << shift) | (kInverse[word + 2] >> 1 >> (31 - shift));
  return mantissa * high + multiply_high(mantissa, low);
}

// sin(|x| + quarters * pi / 2)
float shifted_sine(float x, uint quarters) {
  float angle = abs(x);
  if (angle > 0.75F) {
    uint fraction = turns(x);
    quarters += (fraction + 0x20000000U) >> 30;
    angle = float(int(fraction << 2) >> 2) * 1.46291808e-9F;
  }
  bool is_odd = (quarters & 1U) != 0U;
  float series = 1.0F;
  [[unroll]] for (int n = 8; n >= 2; n -= 2) {
    series = 1.0F - series * angle * angle *
                        (is_odd ? 1.0F / float(n * (n - 1)) : 1.0F / float(n * (n + 1)));
  }
  float value = is_odd ? series : angle * series;
  return !is_finite(x) ? not_a_number() : (quarters & 2U) != 0U ? -value : value;
}

float sine(float x) { return x < 0.0F ? -shifted_sine(x, 0U) : shifted_sine(x, 0U); }
float cosine(float x) { return shifted_sine(x, 1U); }

// The first 12 bits of the mantissa. The product of two such numbers is exact.
float leading(float x) { return uintBitsToFloat(floatBitsToUint(x) & 0xfffff000U); }

// log2(x) as a leading part and the rest, for a positive, finite x.
vec2 long_log2(float x) {
  int exponent = (floatBitsToInt(x) - 0x3f3504f3) >> 23;
  float mantissa = intBitsToFloat(floatBitsToInt(x) - (exponent << 23));
  precise float sum = mantissa + 1.0F;
  precise float s = (mantissa - 1.0F) / sum;
  precise float sum_rest = mantissa - (leading(sum) - 1.0F);
  precise float s_rest =
      (mantissa - 1.0F - leading(s) * leading(sum) - leading(s) * sum_rest) / sum;
  float t = s * s;
  float series = t * (1.0F / 3.0F + t * (0.2F + t * (1.0F / 7.0F + t * (1.0F / 9.0F + t / 11.0F))));
  // The first two numbers add up to the third, 2 / log(2).
  precise float large = 2.884765625F * leading(s);
  precise float small = 6.2445678e-4F * leading(s) + 2.88539008F * (s_rest + s * series);
  float first = leading(float(exponent) + large + small);
  precise float rest = float(exponent) - first + large + small;
  return vec2(first, rest);
}

// The exponent of the result may have seven bits before the point, so it needs more than a float.
float power_of_size(float base, float exponent) {
  float rough = exponent * logarithm(base);
  if (!is_finite(rough) || abs(rough) > 110.0F) return exp(rough);
  vec2 bits = long_log2(base);
  int whole = int(rough * 1.44269504F);
  precise float fraction = leading(exponent) * bits.x - float(whole) +
                           ((exponent - leading(exponent)) * bits.x + exponent * bits.y);
  precise float size = ldexp(exp2(fraction), whole / 2) * ldexp(1.0F, whole - whole / 2);
  return size;
}

float power(float base, float exponent) {
  if (exponent == 0.0F || base == 1.0F || (base == -1.0F && isinf(exponent))) return 1.0F;
  bool is_whole = exponent == trunc(exponent);
  if (base < 0.0F && is_finite(base) && !is_whole) return not_a_number();
  float size = 1.0F;
  if (is_whole && exponent >= -2.0F && exponent <= (base == trunc(base) ? 32.0F : 4.0F)) {
    // By squaring, so that powers of whole numbers are exact.
    float square = exponent < 0.0F ? 1.0F / abs(base) : abs(base);
    for (int bits = int(abs(exponent)); bits != 0; bits >>= 1, square *= square) {
      if ((bits & 1) != 0) size *= square;
    }
  } else {
    size = power_of_size(abs(base), exponent);
  }
  bool is_odd = is_whole && abs(exponent) < 16777216.0F && (int(exponent) & 1) != 0;
  return is_odd && floatBitsToInt(base) < 0 ? -size : size;
}
