#include "formats/pt2/weights.h"

#include <set>

#include "core/shape.h"
#include "formats/elements.h"

namespace taper::formats::pt2 {
namespace {

constexpr std::string_view kWeightsFolder = "data/weights/";
constexpr std::string_view kConstantsFolder = "data/constants/";

std::string read_weights_config(const Archive& archive, const std::string& model_name) {
  TAPER_CHECK(!archive.contains(str(kWeightsFolder, model_name, ".pt")),
              "it is a .pt2 file in the layout of PyTorch 2.8, with pickled weights; load it with "
              "torch.export.load and save it again, in PyTorch 2.9 or newer");
  return archive.read_text(str(kWeightsFolder, model_name, "_weights_config.json"));
}

void check_view(const Weight& weight) {
  const auto& [dtype, geometry] = weight.meta;
  TAPER_CHECK(weight.entry->size > 0 || element_count(geometry.sizes) == 0,
              "it was saved with no values, as meta and fake tensors are; export the model with "
              "its real weights");
  tensor_on(std::make_shared<Storage>(weight.entry->size, nullptr), dtype, geometry);
}

size_t padded_size(const Archive::Entry& entry) {
  return round_up(static_cast<int64_t>(entry.size), kAlignment);
}

bool is_big_endian(const Archive& archive) {
  return archive.contains("byteorder") && archive.read_text("byteorder") == "big";
}

}  // namespace

WeightCatalog::WeightCatalog(const Archive& archive, const std::string& model_name)
    : archive_(archive),
      weights_(read_weights_config(archive, model_name), "the list of weights"),
      constants_(archive.read_text(str(kConstantsFolder, model_name, "_constants_config.json")),
                 "the list of constants") {
  add(kConstantsFolder, constants_);
  add(kWeightsFolder, weights_);
}

void WeightCatalog::add(std::string_view folder, const JsonDocument& document) {
  for (const Json& description : document.root()["config"].members()) {
    payloads_[description.key()] = {folder, &description};
  }
}

const Archive::Entry& WeightCatalog::entry_of(const Payload& payload) const {
  return archive_.entry(str(payload.folder, (*payload.description)["path_name"].string()));
}

Weight WeightCatalog::find(std::string_view name) const {
  const auto found = payloads_.find(name);
  if (found == payloads_.end()) fail_damaged("it has no weight ", quoted(name));
  const Json& description = *found->second.description;
  try {
    TAPER_CHECK(!description["use_pickle"].boolean(),
                "it is a pickled tensor subclass, such as a quantized weight; export the model "
                "with plain tensors");
    Weight weight{&entry_of(found->second), read_tensor_meta(description["tensor_meta"])};
    check_view(weight);
    return weight;
  } catch (const Error& error) {
    fail("weight ", quoted(name), ": ", error.what());
  }
}

int64_t WeightCatalog::total_bytes() const {
  std::set<const Archive::Entry*> counted;
  uint64_t bytes = 0;
  for (const auto& [name, payload] : payloads_) {
    const Archive::Entry& entry = entry_of(payload);
    if (counted.insert(&entry).second) bytes += entry.size;
  }
  return static_cast<int64_t>(bytes);
}

void Weights::add(program::Slot constant, Weight weight) {
  const auto [position, is_new] = record_index_.try_emplace(weight.entry, records_.size());
  if (is_new) records_.push_back({weight.entry, weight.meta.dtype});
  Record& record = records_[position->second];
  if (record.dtype != weight.meta.dtype) {
    fail_damaged(quoted(record.entry->name), " is both ", record.dtype, " and ", weight.meta.dtype);
  }
  record.views.push_back({constant.index, std::move(weight.meta.geometry)});
}

void Weights::read_into(program::Program& program, const Archive& archive) const {
  size_t total_bytes = 0;
  for (const Record& record : records_) total_bytes += padded_size(*record.entry);
  const Memory block = allocate(total_bytes);
  const bool needs_swap = is_big_endian(archive);
  std::byte* next = block.get();
  for (const auto& [entry, dtype, views] : records_) {
    archive.read(*entry, next);
    if (needs_swap) swap_byte_order({next, entry->size}, elementSize(dtype));
    if (dtype == kBool) normalize_bools({next, entry->size});
    const auto storage = std::make_shared<Storage>(entry->size, Memory(block, next));
    for (const View& view : views) {
      program.constants[view.constant] = tensor_on(storage, dtype, view.geometry);
    }
    next += padded_size(*entry);
  }
}

}  // namespace taper::formats::pt2
