#include "formats/kept_file.h"

#include <algorithm>

#include "core/containers.h"

namespace taper::formats {
namespace {

// What stands for the old file or its old weights. As in PyTorch, extra files are saved only if
// they are given again.
constexpr std::string_view kLeftOut[]{"extra/", "byteorder", ".data/serialization_id",
                                      "traced_inputs", "data/aotinductor/"};
// PyTorch takes an empty entry for none.
constexpr uint64_t kMostSampleBytes = 64 << 10;

}  // namespace

void KeptFile::keep_entries(const Archive& archive) {
  const bool is_scripted = archive.contains("constants.pkl");
  std::vector<Entry> kept;
  for (const auto& [path, entry] : archive.entries()) {
    const auto starts_path = [&, &name = path](auto start) { return name.starts_with(start); };
    const bool is_pickled_anew = is_scripted && (path == "data.pkl" || starts_path("data/"));
    if (is_pickled_anew || storages.contains(path) || std::ranges::any_of(kLeftOut, starts_path) ||
        std::ranges::count(inner, path, &KeptFile::name) > 0)
      continue;
    const bool is_emptied = starts_path("data/sample_inputs/") && entry.size > kMostSampleBytes;
    kept.push_back(is_emptied ? Entry() : Entry{entry, archive.read_stored(entry)});
    kept.back().header.name = path;
  }
  entries = std::make_shared<std::vector<Entry>>(std::move(kept));
}

bool KeptFile::has_bytecode_for(const IValue& module) const {
  return module.toObject()->type->name == root_class;
}

void KeptFile::for_each_tensor(const std::function<void(IValue&)>& visit) {
  for (auto& [path, whole] : storages) visit(whole);
  for (KeptFile& each : inner) each.for_each_tensor(visit);
  for (IValue& place : places) visit(place);
}

}  // namespace taper::formats
