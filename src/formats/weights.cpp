// Weights without a model: safetensors files, and the values of torch.save.
#include "taper/weights.h"

#include <algorithm>

#include "core/containers.h"
#include "core/operand.h"
#include "core/python_text.h"
#include "core/shape.h"
#include "core/tensor_impl.h"
#include "formats/elements.h"
#include "formats/foreign.h"
#include "formats/json.h"
#include "formats/pickle.h"
#include "formats/pickle_writer.h"

namespace taper {
namespace formats {
namespace {

using Weights = Dict<std::string, Tensor>;

ScalarType safetensors_dtype(std::string_view name) {
  constexpr std::pair<std::string_view, ScalarType> kTypes[]{
      {"BOOL", kBool}, {"U8", kByte},    {"I8", kChar},         {"I16", kShort},
      {"I32", kInt},   {"I64", kLong},   {"F16", kHalf},        {"BF16", kBFloat16},
      {"F32", kFloat}, {"F64", kDouble}, {"C64", kComplexFloat}};
  for (const auto& [code, dtype] : kTypes) {
    if (code == name) return dtype;
  }
  fail("the dtype ", quoted(name), " is not supported");
}

Tensor read_safetensor(const InputFile& file, uint64_t data_start, const Json& description) try {
  const ScalarType dtype = safetensors_dtype(description["dtype"].string());
  Dims sizes;
  for (const Json& size : description["shape"].elements()) sizes.push_back(size.integer());
  const auto bytes = static_cast<int64_t>(element_count(sizes) * elementSize(dtype));
  const std::span<const Json> range = description["data_offsets"].elements();
  if (range.size() != 2 || range[0].integer() < 0 || range[1].integer() < range[0].integer() ||
      range[1].integer() - range[0].integer() != bytes) {
    fail_damaged("its bytes do not match its shape");
  }
  file.check_range(data_start + range[0].integer(), bytes);
  Tensor tensor = new_tensor(sizes, dtype);
  auto* data = write_operand(tensor).as<std::byte>();
  file.read(data_start + range[0].integer(), bytes, data);
  if (dtype == kBool) normalize_bools({data, tensor.nbytes()});
  return tensor;
} catch (const Error& error) {
  fail("weight ", quoted(description.key()), ": ", error.what());
}

// The file is the length of a JSON header in eight bytes, the header, and the data.
Weights read_safetensors(const InputFile& file) {
  uint64_t length = 0;
  file.read(0, sizeof(length), &length);
  file.check_range(sizeof(length), length);
  const JsonDocument header(file.read_up_to(sizeof(length), length), "the header");
  Weights weights;
  for (const Json& member : header.root().members()) {
    if (member.key() == "__metadata__") continue;
    weights.insert(std::string(member.key()),
                   read_safetensor(file, sizeof(length) + length, member));
  }
  return weights;
}

void add_tensors(const IValue& value, const std::string& name, const Weights& weights, int depth) {
  if (depth == ivalue::kMostNesting) fail_damaged("a value holds itself");
  // A complex number is a tensor too, but has no storage in the file.
  if (value.isTensor() && !value.toTensor().impl().is_number) {
    TAPER_CHECK(!weights.contains(name), "two of its tensors would have the name ", quoted(name),
                "; rename one, or read it with pickle_load");
    weights.insert(name, value.toTensor().set_requires_grad(false));
    return;
  }
  const ArrayRef<IValue> parts = ivalue::parts_of(value).value_or(ArrayRef<IValue>());
  const size_t step = value.isGenericDict() ? 2 : 1;
  for (size_t i = step - 1; i < parts.size(); i += step) {
    const std::string key = value.isGenericDict() ? python_text(parts[i - 1]) : str(i);
    add_tensors(parts[i], depth == 0 ? key : str(name, ".", key), weights, depth + 1);
  }
}

Weights read_weights(const InputFile& file) {
  if (!Archive::is_zip(file)) {
    if (file.read_up_to(8, 1) == "{") return read_safetensors(file);
    reject_failed_download(file);
    fail("expected a safetensors file, or one from torch.save of PyTorch 1.6 or newer");
  }
  const IValue saved = read_saved_value(file);
  TAPER_CHECK(saved.isGenericDict(), "expected a dict of tensors, got ", saved.tagKind());
  Weights weights;
  add_tensors(saved, "", weights, 0);
  return weights;
}

}  // namespace
}  // namespace formats

Dict<std::string, Tensor> load_weights(const std::string& path) {
  return formats::about_file("cannot load", path,
                             [&] { return formats::read_weights(formats::InputFile(path)); });
}

std::vector<char> pickle_save(const IValue& value) {
  return formats::about_file("cannot save", "the pickle", [&] {
    std::vector<char> bytes;
    formats::ZipWriter archive([&](const void* data, size_t count) {
      bytes.insert(bytes.end(), static_cast<const char*>(data),
                   static_cast<const char*>(data) + count);
    });
    formats::write_pickle(archive, value);
    archive.add("version", formats::kArchiveVersion);
    archive.finish();
    return bytes;
  });
}

IValue pickle_load(const std::vector<char>& data) {
  return formats::about_file("cannot load", "the pickle", [&] {
    return formats::read_saved_value(formats::InputFile(data.data(), data.size()));
  });
}

}  // namespace taper
