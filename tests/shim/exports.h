// How a function of the shim gets the vendors' names, and what it answers.
#pragma once

// `function` is extern "C".
// NOLINTBEGIN(bugprone-macro-parentheses): `name` is being declared
#define TAPER_EXPORT(function, name) \
  extern "C" decltype(function) name __attribute__((alias(#function), visibility("default")))

// NOLINTEND(bugprone-macro-parentheses)
#define TAPER_EXPORT_BOTH(function, nvidia_name, amd_name) \
  TAPER_EXPORT(function, nvidia_name);                     \
  TAPER_EXPORT(function, amd_name)

namespace taper::shim {

// CUDA's numbers. Of the other libraries, a caller learns only that they are not 0.
enum Status : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNotFound = 500,
  kIllegalState = 401,
  kNotWhileCapturing = 900,
};

}  // namespace taper::shim
