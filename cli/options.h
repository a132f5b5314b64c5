// What the user asked for on the command line.
#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "taper/device.h"

namespace taper::cli {

enum class Command : int8_t { Run, Bench, Inspect, Ops, Config, Doctor };

struct ImageOptions {
  std::string path;
  std::vector<int64_t> size;   // one side, or the height and the width; empty for the model's
  std::optional<double> crop;  // the share of the resized picture's side that is kept
  bool stretch = false;
  std::vector<double> mean;  // one value, or one for each channel; empty for ImageNet's
  std::vector<double> deviation;
};

struct Options {
  Command command = Command::Run;
  std::string model;
  std::string method = "forward";
  Device device = kCPU;
  std::optional<int> threads;
  std::vector<std::string> inputs;
  bool json = false;

  // run
  ImageOptions image;
  std::string output;
  std::optional<int64_t> top;
  std::string labels;
  bool interpret = false;

  // bench
  double seconds = 2;
  bool compares_blas = false;
  bool profile = false;
  std::string trace;

  // ops
  std::vector<std::string> models;
};

class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// Gives nothing when it has answered the request itself, as for --help. Throws UsageError.
std::optional<Options> parse_options(int argc, const char* const* argv);

}  // namespace taper::cli
