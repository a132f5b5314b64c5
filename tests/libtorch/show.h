// Prints labelled numbers, for compare.py.
#pragma once

#include <torch/torch.h>

#include <cstdio>
#include <string>

// The shape, and either all elements or a few that are spread out, with two sums of all.
inline void show(const std::string& label, const torch::Tensor& tensor) {
  std::printf("%s:", label.c_str());
  if (!tensor.defined()) {
    std::printf(" undefined\n");
    return;
  }
  std::printf(" [");
  for (const int64_t size : tensor.sizes()) std::printf(" %ld", static_cast<long>(size));
  std::printf(" ]");
  const torch::Tensor plain = tensor.detach();
  const torch::Tensor flat = (plain.is_complex() ? torch::view_as_real(plain) : plain)
                                 .to(torch::kCPU, torch::kDouble)
                                 .contiguous();
  const double* const values = flat.const_data_ptr<double>();
  constexpr int64_t kMostShown = 6;
  const int64_t count = flat.numel();
  const int64_t shown = count < kMostShown ? count : kMostShown;
  for (int64_t i = 0; i < shown; ++i) std::printf(" %#.6g", values[i * count / shown]);
  if (count > shown) {
    double magnitude = 0;
    double weighted = 0;
    for (int64_t i = 0; i < count; ++i) {
      magnitude += values[i] < 0 ? -values[i] : values[i];
      weighted += values[i] * static_cast<double>(i * 7 % 11 - 4) / 6;
    }
    std::printf(" ... %#.6g %#.6g", magnitude / static_cast<double>(count),
                weighted / static_cast<double>(count));
  }
  std::printf("\n");
}

inline void show(const std::string& label, double number) {
  std::printf("%s: %#.6g\n", label.c_str(), number);
}

inline void show(const std::string& label, const std::string& text) {
  std::printf("%s: %s\n", label.c_str(), text.c_str());
}

template <class Call>
void show_throws(const std::string& label, const Call& call) {
  try {
    call();
    show(label, "no error");
  } catch (const c10::Error&) {
    show(label, "error");
  }
}
