// What a model keeps of its file in order to be saved again.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "formats/archive.h"
#include "taper/ivalue.h"

namespace taper::formats {

struct KeptFile {
  struct Entry {
    ZipEntry header;
    std::string stored;  // still compressed, if it was
  };

  // Keeps the archive's entries that are not among `storages` or `inner`, and still apply once the
  // weights have changed. None is checked: each keeps its checksum.
  void keep_entries(const Archive& archive);

  void for_each_tensor(const std::function<void(IValue&)>& visit);

  // Bytecode holds only the methods of the class of the file's root.
  bool has_bytecode_for(const IValue& module) const;

  std::shared_ptr<const std::vector<Entry>> entries;
  std::string root_class;
  // By entry, a tensor over all of its storage, which the program shares.
  std::map<std::string, IValue> storages;
  // The entries that are archives themselves, as the weights are in a .pt2 file of PyTorch 2.8.
  std::vector<KeptFile> inner;
  std::string name;  // of such an entry
  // For each weight of an exported model, a view of the place that the file gives it.
  std::vector<IValue> places;
};

}  // namespace taper::formats
