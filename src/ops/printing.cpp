// Values on streams, as libtorch prints them. Programs' logs and tests depend on each character.
#include <charconv>
#include <cmath>
#include <cstdio>
#include <ostream>
#include <span>

#include "core/check.h"
#include "core/containers.h"
#include "taper/messages.h"
#include "taper/ops/complex.h"

namespace taper {
namespace {

using std::chars_format;

// With no precision, it has the fewest digits that tell the number from all others.
template <class... Precision>
std::string digits(double number, chars_format format, Precision... precision) {
  std::array<char, 64> text{};
  const auto end =
      std::to_chars(text.data(), text.data() + text.size(), number, format, precision...);
  return {text.data(), end.ptr};
}

std::string shortest(double number) {
  const bool is_moderate = number == 0 || (std::abs(number) >= 1e-4 && std::abs(number) < 1e16);
  return digits(number, is_moderate ? chars_format::fixed : chars_format::scientific);
}

// How all numbers of one vector or matrix are written.
struct NumberStyle {
  explicit NumberStyle(const Tensor& values) {
    bool are_whole = true;
    std::optional<double> least;
    double most = 0;
    for (const double value : std::span(values.const_data_ptr<double>(), values.numel())) {
      if (!std::isfinite(value)) continue;
      are_whole = are_whole && value == std::ceil(value);
      least = std::min(least.value_or(HUGE_VAL), std::abs(value));
      most = std::max(most, std::abs(value));
    }
    choose(are_whole, whole_digits(least.value_or(0)), whole_digits(most));
  }

  std::string write(double number) const {
    const std::string text =
        digits(number / scale, format, format == chars_format::general ? 6 : 4);
    return std::string(std::max<int64_t>(width - std::ssize(text), 0), ' ') + text;
  }

  chars_format format = chars_format::fixed;
  int64_t width = 7;
  double scale = 1;

 private:
  // Before the point. It is negative where zeros follow the point.
  static int whole_digits(double magnitude) {
    return magnitude == 0 ? 1 : static_cast<int>(std::floor(std::log10(magnitude))) + 1;
  }

  void choose(bool are_whole, int fewest, int most) {
    if (are_whole ? most > 9 : most - fewest > 4) {
      format = chars_format::scientific;
      width = !are_whole && std::max(std::abs(most), std::abs(fewest)) > 99 ? 12 : 11;
    } else if (are_whole) {
      format = chars_format::general;
      width = most + 1;
    } else if (most > 5 || most < 0) {
      scale = std::pow(10, most - 1);
    } else {
      width = std::max(most, 1) + 6;
    }
  }
};

void print_vector(std::string& out, const Tensor& vector) {
  const NumberStyle style(vector);
  if (style.scale != 1) out += shortest(style.scale) + " *\n";
  for (const double value : std::span(vector.const_data_ptr<double>(), vector.numel())) {
    out += style.write(value) + '\n';
  }
}

void print_matrix(std::string& out, const Tensor& matrix, int64_t line_width, int indent) {
  const NumberStyle style(matrix);
  const std::string margin(indent, ' ');
  const std::string row_start = style.scale == 1 ? margin : margin + ' ';
  const int64_t columns = matrix.size(1);
  const int64_t group = std::max<int64_t>((line_width - indent) / (style.width + 1), 1);
  for (int64_t first = 0; first < columns; first += group) {
    const int64_t end = std::min(first + group, columns);
    if (first > 0) out += '\n';
    if (group < columns) out += str("Columns ", first + 1, " to ", end, margin);
    if (style.scale != 1) out += str(shortest(style.scale), " *\n", margin);
    for (int64_t row = 0; row < matrix.size(0); ++row) {
      if (row > 0) out += row_start;
      const double* values = matrix.const_data_ptr<double>() + row * columns;
      for (int64_t i = first; i < end; ++i) {
        out += style.write(values[i]) + (i + 1 == end ? '\n' : ' ');
      }
    }
  }
}

// The first index runs fastest.
void print_matrices(std::string& out, const Tensor& values, int64_t line_width) {
  const int64_t count = values.numel() / values.size(-1) / values.size(-2);
  for (int64_t number = 0; number < count; ++number) {
    out += number > 0 ? "\n(" : "(";
    Tensor matrix = values;
    for (int64_t rest = number; matrix.dim() > 2;) {
      const int64_t index = rest % matrix.size(0);
      rest /= matrix.size(0);
      out += str(index + 1, ",");
      matrix = matrix[index];
    }
    out += ".,.) = \n";
    print_matrix(out, matrix, line_width, 1);
  }
}

void print_elements(std::string& out, const Tensor& tensor, int64_t line_width) {
  const Tensor plain = tensor.detach().cpu();
  const Tensor values = (plain.is_complex() ? real(plain) : plain).to(kDouble).contiguous();
  switch (values.dim()) {
    case 0: out += shortest(values.item<double>()) + '\n'; break;
    case 1: print_vector(out, values); break;
    case 2: print_matrix(out, values, line_width, 0); break;
    default: print_matrices(out, values, line_width);
  }
}

void print_value(std::ostream& out, const IValue& value, int depth);

// A dict has keys and values in turn.
void print_parts(std::ostream& out, const IValue& value, int depth) {
  TAPER_CHECK(depth < ivalue::kMostNesting, "a value is nested more than ", depth, " deep");
  const ArrayRef<IValue> parts = *ivalue::parts_of(value);
  const char* brackets = value.isList() ? "[]" : value.isTuple() ? "()" : "{}";
  out << brackets[0];
  for (size_t i = 0; i < parts.size(); ++i) {
    if (i > 0) out << (value.isGenericDict() && i % 2 == 1 ? ": " : ", ");
    print_value(out, parts[i], depth + 1);
  }
  out << (value.isTuple() && parts.size() == 1 ? "," : "") << brackets[1];
}

std::string value_text(double number) {
  const bool is_whole = std::abs(number) < 0x1p63 && number == std::trunc(number);
  return is_whole ? str(static_cast<int64_t>(number), ".")
                  : digits(number, chars_format::general, 17);
}

void print_value(std::ostream& out, const IValue& value, int depth) {
  if (value.isTensor()) {
    out << value.toTensor();
  } else if (value.isScalar()) {
    out << (value.isDouble() ? value_text(value.toDouble()) : str(value.toScalar()));
  } else if (value.isString()) {
    out << value.toStringRef();
  } else if (value.isDevice()) {
    out << value.toDevice();
  } else if (value.isObject()) {
    out << '<' << value.toObject()->type->name << " object at " << value.toObject().get() << '>';
  } else if (value.isNone()) {
    out << "None";
  } else {
    print_parts(out, value, depth);
  }
}

const char* bool_text(bool value) { return value ? "true" : "false"; }

}  // namespace

const char* toString(ScalarType dtype) {
  switch (dtype) {
    case kBool: return "Bool";
    case kByte: return "Byte";
    case kChar: return "Char";
    case kShort: return "Short";
    case kInt: return "Int";
    case kLong: return "Long";
    case kHalf: return "Half";
    case kBFloat16: return "BFloat16";
    case kFloat: return "Float";
    case kDouble: return "Double";
    case kComplexFloat: return "ComplexFloat";
    case kComplexDouble: return "ComplexDouble";
  }
  return dtype_name(dtype);
}

std::string DeviceTypeName(DeviceType type, bool lower_case) {
  std::string name = Device(type).str();
  if (!lower_case) {
    for (char& letter : name) letter = static_cast<char>(letter - 'a' + 'A');
  }
  return name;
}

std::string DeprecatedTypeProperties::toString() const {
  return str(device_ == kVulkan ? "Vulkan" : DeviceTypeName(device_), taper::toString(dtype_),
             "Type");
}

std::string Tensor::toString() const { return defined() ? type().toString() : "UndefinedType"; }

void Tensor::print() const {
  const std::string text = defined() ? str(toString(), " ", sizes()) : "UndefinedTensor";
  std::fprintf(stderr, "[%s]\n", text.c_str());
}

std::ostream& print(std::ostream& out, const Tensor& tensor, int64_t line_width) {
  std::string text;
  if (tensor.defined()) {
    if (tensor.numel() > 0) print_elements(text, tensor, line_width);
    text += str("[ ", tensor.toString(), "{", messages::Join(",", tensor.sizes()), "} ]");
  } else {
    text = "[ Tensor (undefined) ]";
  }
  return out.write(text.data(), std::ssize(text));
}

std::ostream& operator<<(std::ostream& out, const Scalar& number) {
  if (number.isBoolean()) return out << bool_text(number.toBool());
  return number.isFloatingPoint() ? out << number.toDouble() : out << number.toLong();
}

std::ostream& operator<<(std::ostream& out, const IValue& value) {
  print_value(out, value, 0);
  return out;
}

std::ostream& operator<<(std::ostream& out, Layout layout) {
  return out << (layout == kStrided ? "Strided" : layout == kSparse ? "Sparse" : "SparseCsr");
}

std::ostream& operator<<(std::ostream& out, MemoryFormat format) {
  constexpr std::array kNames{"Contiguous", "Preserve", "ChannelsLast", "ChannelsLast3d"};
  return out << kNames.at(static_cast<size_t>(format));
}

std::ostream& operator<<(std::ostream& out, const TensorOptions& options) {
  const auto field = [&](const char* name, const auto& value, bool is_set) {
    out << name << '=' << value << (is_set ? ", " : " (default), ");
  };
  out << "TensorOptions(";
  field("dtype", options.dtype(), options.has_dtype());
  field("device", options.device(), options.has_device());
  field("layout", options.layout(), options.has_layout());
  field("requires_grad", bool_text(options.requires_grad()), options.has_requires_grad());
  field("pinned_memory", bool_text(options.pinned_memory()), options.has_pinned_memory());
  out << "memory_format=";
  if (!options.has_memory_format()) return out << "(nullopt))";
  return out << *options.memory_format_opt() << ')';
}

namespace indexing {

std::ostream& operator<<(std::ostream& out, const Slice& slice) {
  return out << slice.start() << ':' << slice.stop() << ':' << slice.step();
}

std::ostream& operator<<(std::ostream& out, const TensorIndex& index) {
  if (index.is_integer()) return out << index.integer();
  if (index.is_boolean()) return out << bool_text(index.boolean());
  if (index.is_slice()) return out << index.slice();
  if (index.is_tensor()) return out << index.tensor();
  return out << (index.is_none() ? "None" : "...");
}

std::ostream& operator<<(std::ostream& out, const std::vector<TensorIndex>& indices) {
  return out << '(' << messages::Join(", ", indices) << ')';
}

}  // namespace indexing

void messages::warn(const std::string& message) {
  std::fprintf(stderr, "Warning: %s\n", message.c_str());
}

}  // namespace taper
