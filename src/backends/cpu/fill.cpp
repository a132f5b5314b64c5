#include "backends/cpu/fill.h"

#include <array>

#include "backends/cpu/copy.h"
#include "core/dispatch.h"

namespace taper::cpu {
namespace {

// For these, setting up a vectorized copy would take longer than a plain loop.
constexpr int64_t kFewElements = 64;

// Element i becomes `value(i)`, converted from T.
template <class T, class Value>
void tabulate(const Operand& output, const Value& value) {
  const Staged staged(output, Staged::kWrite, dtype_of<T>());
  T* data = staged->as<T>();
  const int64_t count = output.numel();
  for (int64_t i = 0; i < count; ++i) data[i] = value(i);
  staged.commit();
}

// PyTorch rounds each operand and result to the dtype, so its points are less even than they could
// be.
template <class T>
void linspace_in_16_bits(double start, double end, const Operand& output) {
  const auto rounded = [](auto value) { return float(T(float(value))); };
  const int64_t count = output.numel();
  const float first = rounded(start);
  const float last = rounded(end);
  const float step = rounded(rounded(last - first) / rounded(count - 1));
  tabulate<float>(output, [&](int64_t i) {
    return i < count / 2 ? first + rounded(step * rounded(i))
                         : last - rounded(step * rounded(count - 1 - i));
  });
}

}  // namespace

void fill(const Scalar& value, const Operand& output) {
  const int64_t count = output.numel();
  if (count <= kFewElements && output.is_contiguous()) {
    return with_dtype(output.dtype,
                      [&]<class T>() { std::fill_n(output.as<T>(), count, value.to<T>()); });
  }
  alignas(double) std::array<std::byte, sizeof(double)> element{};
  with_dtype(output.dtype, [&]<class T>() { new (element.data()) T(value.to<T>()); });
  const Dims broadcast(output.sizes.size(), 0);
  copy({element.data(), output.dtype, output.sizes, broadcast}, output);
}

void arange(const Scalar& start, const Scalar& step, const Operand& output) {
  if (isFloatingType(output.dtype)) {
    tabulate<double>(output,
                     [&](int64_t i) { return start.toDouble() + double(i) * step.toDouble(); });
    return;
  }
  // Unsigned, since the product can overflow even where the sum does not.
  const auto first = static_cast<uint64_t>(start.toLong());
  const auto stride = static_cast<uint64_t>(step.toLong());
  tabulate<int64_t>(output, [&](uint64_t i) { return static_cast<int64_t>(first + i * stride); });
}

void linspace(double start, double end, const Operand& output) {
  const int64_t last = output.numel() - 1;
  if (last > 0 && output.dtype == kHalf) return linspace_in_16_bits<Half>(start, end, output);
  if (last > 0 && output.dtype == kBFloat16)
    return linspace_in_16_bits<BFloat16>(start, end, output);
  const double step = last == 0 ? 0 : (end - start) / double(last);
  tabulate<double>(output, [&](int64_t i) {
    return 2 * i < last || last == 0 ? start + step * double(i) : end - step * double(last - i);
  });
}

}  // namespace taper::cpu
