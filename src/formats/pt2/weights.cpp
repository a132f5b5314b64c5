#include "formats/pt2/weights.h"

#include <algorithm>
#include <set>

#include "core/shape.h"
#include "formats/pickle.h"
#include "formats/pt2/schema.h"
#include "taper/containers.h"

namespace taper::formats::pt2 {

Weights::Weights(const Archive& archive, const std::string& model_name)
    : archive_(archive), storages_(archive, Depth::kEverything) {
  for (const char* kind : {"constants", "weights"}) {
    const std::string folder = str("data/", kind, "/");
    // PyTorch 2.8 wrote each kind as one file from torch.save.
    if (const std::string pickled = str(folder, model_name, ".pt"); archive.contains(pickled)) {
      add_pickled(pickled);
    } else {
      add_listed(folder, str(folder, model_name, "_", kind, "_config.json"));
    }
  }
}

void Weights::add_listed(std::string_view folder, const std::string& list) {
  const JsonDocument& document =
      lists_.emplace_back(archive_.read_text(list), "the list of weights");
  for (const Json& description : document.root()["config"].members()) {
    payloads_[std::string(description.key())] = {str(folder, description["path_name"].string()),
                                                 &description};
  }
}

void Weights::add_pickled(const std::string& entry) {
  const std::string bytes = archive_.read_text(entry);
  if (bytes.empty()) return;
  pickled_.push_back({.name = entry});
  const IValue saved = read_saved_value(InputFile(bytes.data(), bytes.size()), &pickled_.back());
  for (const auto& weight : Dict<std::string, Tensor>(saved))
    payloads_[weight.key()] = {.tensor = weight.value()};
}

Tensor Weights::read_listed(const Payload& payload) {
  const Json& description = *payload.description;
  TAPER_CHECK(!description["use_pickle"].boolean(),
              "it is a pickled tensor subclass, such as a quantized weight; export the model "
              "with plain tensors");
  TensorMeta meta = read_tensor_meta(description["tensor_meta"]);
  TAPER_CHECK(archive_.entry(payload.entry).size > 0 || element_count(meta.geometry.sizes) == 0,
              "it was saved with no values, as meta and fake tensors are; export the model with "
              "its real weights");
  Tensor tensor = tensor_on(storages_.read(payload.entry, meta.dtype), meta.dtype, meta.geometry);
  tensor.set_requires_grad(description["tensor_meta"]["requires_grad"].boolean() && kHasAutograd);
  return tensor;
}

void Weights::declare(std::string_view name) {
  if (const auto found = payloads_.find(name); found != payloads_.end())
    found->second.position = declared_count_++;
}

Tensor Weights::read(std::string_view name, std::string_view kind) {
  const auto found = payloads_.find(name);
  if (found == payloads_.end()) fail_damaged("it has no weight ", quoted(name));
  try {
    const Payload& payload = found->second;
    Tensor tensor = payload.description != nullptr ? read_listed(payload) : payload.tensor;
    used_.insert(std::ranges::upper_bound(used_, payload.position, {}, &Used::position),
                 {std::string(name), std::string(kind), tensor, payload.position});
    return tensor;
  } catch (const Error& error) {
    fail("weight ", quoted(name), ": ", error.what());
  }
}

KeptFile Weights::kept() const {
  KeptFile kept{.storages = storages_.whole_tensors(), .inner = pickled_};
  for (const Used& weight : used_) {
    const TensorImpl& place = weight.tensor.impl();
    kept.places.emplace_back(tensor_on(place.storage, place.dtype, place.geometry));
  }
  return kept;
}

int64_t Weights::total_bytes() const {
  std::set<const void*> counted;
  uint64_t bytes = 0;
  for (const auto& [name, payload] : payloads_) {
    if (payload.description != nullptr) {
      const Archive::Entry& entry = archive_.entry(payload.entry);
      if (counted.insert(&entry).second) bytes += entry.size;
    } else if (const StoragePtr& storage = payload.tensor.impl().storage;
               counted.insert(storage.get()).second) {
      bytes += storage->bytes();
    }
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace taper::formats::pt2
