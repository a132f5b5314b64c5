// Times a call, and prints a line for bench/frontend.py.
#pragma once

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstring>
#include <vector>

// The median over batches of at least 2 ms, after a warm-up. A filter, if there is one, is part of
// the names to time.
template <class Call>
void report(const char* filter, const char* name, double seconds, const Call& call) {
  if (filter != nullptr && std::strstr(name, filter) == nullptr) return;
  const auto time = [&](int count) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; ++i) call();
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  };
  time(3);
  int count = 1;
  while (time(count) < 2e-3) count *= 2;
  std::vector<double> times;
  for (double spent = 0; spent < seconds || times.size() < 5; spent += times.back()) {
    times.push_back(time(count));
  }
  std::sort(times.begin(), times.end());
  std::printf("%s\t%g\n", name, times[times.size() / 2] / count);
}
