// The parameters, buffers and constants of an exported program.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/archive.h"
#include "formats/json.h"
#include "formats/pt2/schema.h"
#include "program/program.h"

namespace taper::formats::pt2 {

// A view of the bytes of one entry. Tied weights share their entry.
struct Weight {
  const Archive::Entry* entry = nullptr;
  TensorMeta meta;
};

// The two JSON files that say where each weight lies.
class WeightCatalog {
 public:
  WeightCatalog(const Archive& archive, const std::string& model_name);

  // Takes a name such as "layer1.conv.weight". Throws unless the view lies inside its entry.
  Weight find(std::string_view name) const;

  int64_t total_bytes() const;

 private:
  struct Payload {
    std::string_view folder;
    const Json* description;
  };

  void add(std::string_view folder, const JsonDocument& document);
  const Archive::Entry& entry_of(const Payload& payload) const;

  const Archive& archive_;
  JsonDocument weights_;
  JsonDocument constants_;
  std::map<std::string_view, Payload> payloads_;
};

// The weights that a program uses, and the constants that they are to fill.
class Weights {
 public:
  void add(program::Slot constant, Weight weight);

  // Reads them all into one block of memory.
  void read_into(program::Program& program, const Archive& archive) const;

 private:
  struct View {
    uint32_t constant;
    Geometry geometry;
  };

  struct Record {
    const Archive::Entry* entry;
    ScalarType dtype;
    std::vector<View> views;
  };

  std::vector<Record> records_;  // in the order of their first use
  std::map<const Archive::Entry*, size_t> record_index_;
};

}  // namespace taper::formats::pt2
