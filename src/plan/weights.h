// A model's packed weights, which all its plans share.
#pragma once

#include <memory>
#include <unordered_map>

#include "backends/cpu/panels.h"
#include "plan/graph.h"

namespace taper::plan {

// Nothing may read the model's weights, except through a finished plan, while `pack` runs.
class PackedWeights {
 public:
  // Gives each convolution and product its weight in packed form. Where nothing needs the original,
  // the packed form takes its memory and stands in for it. False if there is none to pack.
  bool pack(Graph& graph);

 private:
  struct Entry {
    std::weak_ptr<Storage> storage;
    uint64_t writes = 0;
    Geometry geometry;
    int64_t groups = 1;
    std::weak_ptr<const cpu::PackedWeight> packed;
  };

  std::shared_ptr<const cpu::PackedWeight> find(const StoragePtr& storage, const View& weight,
                                                int64_t groups) const;
  std::shared_ptr<const cpu::PackedWeight> find_or_pack(const Graph& graph, const View& weight,
                                                        int64_t groups);
  std::shared_ptr<const cpu::PackedWeight> find_equal(const cpu::PackedWeight& packed,
                                                      const View& weight, int64_t groups) const;
  void pack_convolution(Graph& graph, NodeId id);
  void share_with_embedding(Graph& graph, NodeId id) const;

  std::unordered_multimap<const Storage*, Entry> entries_;
};

}  // namespace taper::plan
