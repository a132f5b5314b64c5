// A .npy file is a magic string, a version, a header that is a Python dict, and the elements.
#include "taper/npy.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>

#include "core/shape.h"
#include "core/tensor_impl.h"
#include "formats/elements.h"
#include "formats/output_file.h"

namespace taper {
namespace formats {
namespace {

constexpr std::string_view kMagic = "\x93NUMPY";

struct TypeCode {
  std::string_view code;
  ScalarType dtype;
};

constexpr std::array<TypeCode, 11> kTypeCodes{{{"b1", kBool},
                                               {"u1", kByte},
                                               {"i1", kChar},
                                               {"i2", kShort},
                                               {"i4", kInt},
                                               {"i8", kLong},
                                               {"f2", kHalf},
                                               {"f4", kFloat},
                                               {"f8", kDouble},
                                               {"c8", kComplexFloat},
                                               {"c16", kComplexDouble}}};

struct Header {
  ScalarType dtype = kFloat;
  bool big_endian = false;
  bool fortran_order = false;
  Dims sizes;
  uint64_t data_offset = 0;
};

[[noreturn]] void fail_at(const char* key) { fail_damaged("its header has no valid '", key, "'"); }

std::string_view skip(std::string_view text, std::string_view characters) {
  return text.substr(std::min(text.find_first_not_of(characters), text.size()));
}

// The rest of the dict, from the value of `key` on.
std::string_view find_value(std::string_view dict, const char* key) {
  const size_t at = dict.find(key);
  const size_t colon = dict.find(':', at);
  if (colon == std::string_view::npos) fail_at(key);
  return skip(dict.substr(colon + 1), " ");
}

std::string describe_type_code(std::string_view code) {
  if (code.starts_with('O')) return "Python objects";
  if (code.starts_with('U') || code.starts_with('S')) return "strings";
  if (code.starts_with('M') || code.starts_with('m')) return "dates or times";
  if (code == "u2" || code == "u4" || code == "u8") return str("uint", (code[1] - '0') * 8);
  return str("elements of type ", quoted(code));
}

[[noreturn]] void fail_unsupported(const std::string& elements) {
  fail("it holds ", elements,
       "; convert the array with astype to bool, uint8, int8 to int64, float16 to float64, "
       "complex64 or complex128");
}

void parse_type(std::string_view text, Header& header) {
  if (text.starts_with('[')) fail_unsupported("records with named fields");
  if (!text.starts_with('\'') && !text.starts_with('"')) fail_at("descr");
  const std::string_view type = text.substr(1, text.find(text[0], 1) - 1);
  const std::string_view code = skip(type, "<>|=");
  const auto* known = std::ranges::find(kTypeCodes, code, &TypeCode::code);
  if (known == kTypeCodes.end()) fail_unsupported(describe_type_code(code));
  header.dtype = known->dtype;
  header.big_endian = type.starts_with('>');
}

bool parse_order(std::string_view text) {
  if (!text.starts_with("True") && !text.starts_with("False")) fail_at("fortran_order");
  return text.starts_with("True");
}

Dims parse_shape(std::string_view text) {
  if (!text.starts_with('(')) fail_at("shape");
  Dims sizes;
  // Python 2 wrote an L after a long integer.
  for (text = skip(text.substr(1), " "); !text.starts_with(')'); text = skip(text, "L, ")) {
    int64_t size = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), size);
    if (error != std::errc() || size < 0) fail_at("shape");
    sizes.push_back(size);
    text.remove_prefix(end - text.data());
  }
  return sizes;
}

void check_magic(std::string_view start) {
  TAPER_CHECK(!start.empty(), "the file is empty; save an array to it with numpy.save");
  TAPER_CHECK(!start.starts_with("PK"), "it is a zip archive, as numpy.savez and torch.save write",
              "; save each array to a .npy file of its own with numpy.save");
  TAPER_CHECK(start == kMagic, "it is not a .npy file; save the array with numpy.save");
}

Header read_header(const InputFile& file) {
  check_magic(file.read_up_to(0, kMagic.size()));
  std::array<uint8_t, 2> version{};
  file.read(kMagic.size(), version.size(), version.data());
  TAPER_CHECK(version[0] >= 1 && version[0] <= 3, "expected .npy version 1, 2 or 3, got ",
              version[0]);
  const size_t length_offset = kMagic.size() + version.size();
  const size_t length_bytes = version[0] == 1 ? 2 : 4;
  uint32_t length = 0;
  file.read(length_offset, length_bytes, &length);
  const uint64_t dict_offset = length_offset + length_bytes;
  file.check_range(dict_offset, length);
  const std::string dict = file.read_up_to(dict_offset, length);

  Header header;
  parse_type(find_value(dict, "descr"), header);
  header.fortran_order = parse_order(find_value(dict, "fortran_order"));
  header.sizes = parse_shape(find_value(dict, "shape"));
  header.data_offset = dict_offset + length;
  return header;
}

Dims fortran_strides(Dims sizes) {
  std::ranges::reverse(sizes);
  Dims strides = contiguous_strides(sizes);
  std::ranges::reverse(strides);
  return strides;
}

Tensor read_npy(const InputFile& file) {
  const Header header = read_header(file);
  const size_t bytes = element_count(header.sizes) * elementSize(header.dtype);
  file.check_range(header.data_offset, bytes);
  const Memory memory = allocate(bytes);
  file.read(header.data_offset, bytes, memory.get());
  if (header.big_endian) {
    swap_byte_order({memory.get(), bytes}, elementSize(toRealValueType(header.dtype)));
  }
  if (header.dtype == kBool) normalize_bools({memory.get(), bytes});
  const Dims strides =
      header.fortran_order ? fortran_strides(header.sizes) : contiguous_strides(header.sizes);
  return tensor_on(std::make_shared<Storage>(bytes, memory), header.dtype, {header.sizes, strides});
}

std::string header_for(ScalarType dtype, IntArrayRef sizes) {
  std::string dict = str("{'descr': '", elementSize(dtype) == 1 ? "|" : "<",
                         std::ranges::find(kTypeCodes, dtype, &TypeCode::dtype)->code,
                         "', 'fortran_order': False, 'shape': (");
  for (const int64_t size : sizes) dict += str(size, ", ");
  dict += "), }";
  // The elements start at a multiple of 64 bytes, and a newline ends the header.
  constexpr int64_t kPreamble = kMagic.size() + 4;
  const int64_t length = round_up(kPreamble + std::ssize(dict) + 1, 64) - kPreamble;
  TAPER_CHECK(length <= UINT16_MAX, "NumPy has no arrays with ", sizes.size(), " dimensions");
  dict.resize(length - 1, ' ');
  const std::string version_and_length{1, 0, char(length & 0xff), char(length >> 8)};
  return str(kMagic, version_and_length, dict, "\n");
}

// It calls no op, so that a build with any op list can save its results.
void write_elements(const Tensor& tensor, ScalarType saved_dtype, OutputFile& file) {
  const auto* data = static_cast<const std::byte*>(tensor.const_data_ptr());
  if (tensor.is_contiguous() && tensor.scalar_type() == saved_dtype) {
    file.write(data, tensor.nbytes());
    return;
  }
  const IntArrayRef sizes = tensor.sizes();
  const IntArrayRef strides = tensor.strides();
  const int64_t row_length = sizes.empty() ? 1 : sizes.back();
  const int64_t step = sizes.empty() ? 0 : strides.back();
  const size_t width = tensor.element_size();
  const size_t saved_width = elementSize(saved_dtype);
  // A bfloat16 is the upper half of a float32, whose lower half stays zero.
  std::vector<std::byte> row(row_length * saved_width);
  for (int64_t first = 0; first < tensor.numel(); first += row_length) {
    const std::byte* source = data + offset_at(sizes, strides, first) * width;
    for (int64_t i = 0; i < row_length; ++i) {
      std::memcpy(&row[(i + 1) * saved_width - width], source + i * step * width, width);
    }
    file.write(row.data(), row.size());
  }
}

void write_npy(const Tensor& tensor, const std::string& path) {
  const ScalarType dtype = tensor.scalar_type() == kBFloat16 ? kFloat : tensor.scalar_type();
  const std::string header = header_for(dtype, tensor.sizes());
  OutputFile file(path);
  file.write(header.data(), header.size());
  if (tensor.numel() > 0) write_elements(readable(tensor), dtype, file);
  file.close();
}

}  // namespace
}  // namespace formats

Tensor load_npy(const std::string& path) {
  return formats::about_file("cannot read", path,
                             [&] { return formats::read_npy(formats::InputFile(path)); });
}

void save_npy(const Tensor& tensor, const std::string& path) {
  formats::about_file("cannot write", path, [&] { formats::write_npy(tensor, path); });
}

}  // namespace taper
