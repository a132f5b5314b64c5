// Turns TorchScript's source into a Program. It reads what PyTorch's printer writes, in which every
// call is spelled out and control flow is structured.
#pragma once

#include <map>
#include <set>
#include <string>

#include "formats/script/sources.h"

namespace taper::formats::script {

struct Compilation {
  const Sources& sources;
  ArrayRef<IValue> constants;
  int64_t file_version;
  program::Program& program;

  std::map<std::string, int64_t> op_counts;
  // Those that taper lacks, and that are called outside any branch or loop.
  std::set<std::string> missing_ops;
  std::set<std::string> left_out_ops;  // by this build's op list, wherever they are called
};

void compile(Compilation& compilation);

}  // namespace taper::formats::script
