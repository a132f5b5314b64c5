// Every transform is done in float64. kissfft is scalar, so that costs no more than float32, in
// which its tables of angles would lose several bits.
#include "backends/cpu/fourier.h"

#include <algorithm>
#include <complex>
#include <kissfft/kissfft.hh>
#include <numbers>
#include <vector>

#include "backends/cpu/loop_nest.h"
#include "core/memory.h"
#include "core/parallel.h"

namespace taper::cpu {
namespace {

using Number = std::complex<double>;
// Its `transform` is const but writes to a member, so each thread needs a copy of its own.
using Engine = kissfft<double>;

// kissfft spends p steps on each element for each prime factor p above 5. Beyond this many, the two
// longer transforms of Bluestein's method are faster.
constexpr int64_t kMostSlowSteps = 32;
// The elements that are worth a thread and its copy of the engine.
constexpr int64_t kGrain = 1024;

int64_t without_factor(int64_t number, int64_t factor) {
  while (number % factor == 0) number /= factor;
  return number;
}

int64_t without_fast_factors(int64_t number) {
  return without_factor(without_factor(without_factor(number, 2), 3), 5);
}

bool suits_engine(int64_t length) {
  int64_t rest = without_fast_factors(length);
  int64_t steps = 0;
  for (int64_t factor = 7; factor <= kMostSlowSteps; factor += 2) {
    for (; rest % factor == 0; rest /= factor) steps += factor;
  }
  return rest == 1 && steps <= kMostSlowSteps;
}

int64_t engine_length(int64_t length) {
  if (suits_engine(length)) return length;
  int64_t padded = 2 * length - 1;
  while (without_fast_factors(padded) != 1) ++padded;
  return padded;
}

// exp(-2 pi i * part / whole)
Number turn(int64_t part, int64_t whole) {
  return std::polar(1.0, -2 * std::numbers::pi * double(part) / double(whole));
}

// The forward transform of complex numbers. Bluestein's method writes one of an awkward length as a
// convolution with a chirp, which may be padded to any longer length.
class ComplexTransform {
 public:
  explicit ComplexTransform(int64_t length)
      : length_(length), room_(engine_length(length)), engine_(room_, /*inverse=*/false) {
    if (room_ == length_) return;
    chirp_.resize(length_);
    std::vector<Number> filter(room_);
    for (int64_t k = 0; k < length_; ++k) {
      chirp_[k] = turn(k * k % (2 * length_), 2 * length_);
      filter[k] = filter[(room_ - k) % room_] = std::conj(chirp_[k]) / double(room_);
    }
    filter_spectrum_.resize(room_);
    engine_.transform(filter.data(), filter_spectrum_.data());
  }

  int64_t length() const { return length_; }
  // The size of both arrays that `run` takes.
  int64_t room() const { return room_; }
  Engine copy_engine() const { return engine_; }

  // It may overwrite `signal`.
  void run(const Engine& engine, Number* signal, Number* spectrum) const {
    if (chirp_.empty()) return engine.transform(signal, spectrum);
    for (int64_t k = 0; k < length_; ++k) signal[k] *= chirp_[k];
    std::fill(signal + length_, signal + room_, Number());
    engine.transform(signal, spectrum);
    // A forward transform between two conjugations is an inverse one.
    for (int64_t k = 0; k < room_; ++k) signal[k] = std::conj(spectrum[k] * filter_spectrum_[k]);
    engine.transform(signal, spectrum);
    for (int64_t k = 0; k < length_; ++k) spectrum[k] = std::conj(spectrum[k]) * chirp_[k];
  }

 private:
  int64_t length_;
  int64_t room_;
  Engine engine_;
  std::vector<Number> chirp_;
  std::vector<Number> filter_spectrum_;
};

// A real signal of even length is transformed as half as many complex numbers.
bool is_packed(FourierKind kind, int64_t length) {
  return (kind == FourierKind::kFromReal || kind == FourierKind::kToReal) && length % 2 == 0;
}

}  // namespace

class FourierTables {
 public:
  FourierTables(FourierKind transform_kind, int64_t signal_length)
      : kind(transform_kind),
        length(signal_length),
        transform(is_packed(kind, length) ? length / 2 : length),
        twists(is_packed(kind, length) ? length / 2 : 0) {
    for (int64_t k = 0; k < std::ssize(twists); ++k) twists[k] = Number(0, -1) * turn(k, length);
  }

  FourierKind kind;
  int64_t length;
  ComplexTransform transform;
  // For a packed signal: what joins the spectra of its even and its odd elements.
  std::vector<Number> twists;
};

namespace {

template <class T>
struct Line {
  T* data;
  int64_t size;
  int64_t stride;
  int64_t part_stride;

  double real(int64_t k) const { return data[k * stride]; }
  Number number(int64_t k) const { return {real(k), data[k * stride + part_stride]}; }
  void set(int64_t k, double value) const { data[k * stride] = static_cast<T>(value); }
  void set(int64_t k, Number value) const {
    set(k, value.real());
    data[k * stride + part_stride] = static_cast<T>(value.imag());
  }
};

// Transforms one line after another, on one thread.
template <class T>
class LineTransform {
 public:
  LineTransform(const FourierTables& tables, double scale)
      : tables_(tables),
        count_(tables.transform.length()),
        scale_(scale),
        engine_(tables.transform.copy_engine()),
        space_(2 * tables.transform.room() * sizeof(Number)),
        signal_(space_.as<Number>()),
        spectrum_(signal_ + tables.transform.room()) {}

  void run(const Line<T>& from, const Line<T>& to) const {
    const bool packed = !tables_.twists.empty();
    switch (tables_.kind) {
      case FourierKind::kForward: return forward(from, to);
      case FourierKind::kInverse: return inverse(from, to);
      case FourierKind::kFromReal: return packed ? from_packed(from, to) : from_real(from, to);
      case FourierKind::kToReal: return packed ? to_packed(from, to) : to_real(from, to);
    }
  }

 private:
  void transform() const { tables_.transform.run(engine_, signal_, spectrum_); }

  // Element k of the inverse transform, which is the forward one read backwards.
  Number reversed(int64_t k) const { return spectrum_[k == 0 ? 0 : count_ - k] * scale_; }

  void forward(const Line<T>& from, const Line<T>& to) const {
    for (int64_t k = 0; k < count_; ++k) signal_[k] = from.number(k);
    transform();
    for (int64_t k = 0; k < count_; ++k) to.set(k, spectrum_[k] * scale_);
  }

  void inverse(const Line<T>& from, const Line<T>& to) const {
    for (int64_t k = 0; k < count_; ++k) signal_[k] = from.number(k);
    transform();
    for (int64_t k = 0; k < count_; ++k) to.set(k, reversed(k));
  }

  void mirror(const Line<T>& to) const {
    const int64_t length = tables_.length;
    for (int64_t k = length / 2 + 1; k < to.size; ++k) to.set(k, std::conj(to.number(length - k)));
  }

  void from_real(const Line<T>& from, const Line<T>& to) const {
    for (int64_t k = 0; k < count_; ++k) signal_[k] = from.real(k);
    transform();
    spectrum_[0].imag(0);
    for (int64_t k = 0; k <= count_ / 2; ++k) to.set(k, spectrum_[k] * scale_);
    mirror(to);
  }

  void from_packed(const Line<T>& from, const Line<T>& to) const {
    for (int64_t k = 0; k < count_; ++k) signal_[k] = {from.real(2 * k), from.real(2 * k + 1)};
    transform();
    to.set(0, Number((spectrum_[0].real() + spectrum_[0].imag()) * scale_));
    to.set(count_, Number((spectrum_[0].real() - spectrum_[0].imag()) * scale_));
    for (int64_t k = 1; k < count_; ++k) {
      const Number own = spectrum_[k];
      const Number opposite = std::conj(spectrum_[count_ - k]);
      to.set(k, (own + opposite + tables_.twists[k] * (own - opposite)) * (scale_ / 2));
    }
    mirror(to);
  }

  void to_real(const Line<T>& from, const Line<T>& to) const {
    signal_[0] = from.real(0);
    for (int64_t k = 1; k <= count_ / 2; ++k) {
      signal_[k] = from.number(k);
      signal_[count_ - k] = std::conj(signal_[k]);
    }
    transform();
    for (int64_t k = 0; k < count_; ++k) to.set(k, reversed(k).real());
  }

  void to_packed(const Line<T>& from, const Line<T>& to) const {
    signal_[0] = {from.real(0) + from.real(count_), from.real(0) - from.real(count_)};
    for (int64_t k = 1; k < count_; ++k) {
      const Number own = from.number(k);
      const Number opposite = std::conj(from.number(count_ - k));
      signal_[k] = own + opposite + std::conj(tables_.twists[k]) * (own - opposite);
    }
    transform();
    for (int64_t k = 0; k < count_; ++k) {
      const Number pair = reversed(k);
      to.set(2 * k, pair.real());
      to.set(2 * k + 1, pair.imag());
    }
  }

  const FourierTables& tables_;
  int64_t count_;
  double scale_;
  Engine engine_;
  Scratch space_;
  Number* signal_;
  Number* spectrum_;
};

template <class T>
void transform_lines(const FourierTables& tables, int64_t dim, double scale, const Operand& input,
                     const Operand& output) {
  Dims batch = output.sizes;
  batch[dim] = batch.back() = 1;
  const LoopNest<2> lines(batch, {output.strides, input.strides}, LoopNest<2>::kByFirstStrides);
  const auto line = [dim](const Operand& operand, int64_t offset) {
    return Line<T>{operand.as<T>() + offset, operand.size(dim), operand.stride(dim),
                   operand.stride(-1)};
  };
  parallel_ranges(lines.count(), ceil_div(kGrain, tables.length), [&](int64_t begin, int64_t end) {
    const LineTransform<T> transform(tables, scale);
    lines.for_each(begin, end, [&](const LoopNest<2>::Offsets& offsets) {
      transform.run(line(input, offsets[1]), line(output, offsets[0]));
    });
  });
}

}  // namespace

std::shared_ptr<const FourierTables> make_fourier_tables(FourierKind kind, int64_t length) {
  return std::make_shared<FourierTables>(kind, length);
}

void fourier_transform(const FourierTables& tables, int64_t dim, double scale, const Operand& input,
                       const Operand& output) {
  if (output.dtype == kFloat) return transform_lines<float>(tables, dim, scale, input, output);
  transform_lines<double>(tables, dim, scale, input, output);
}

}  // namespace taper::cpu
