// Usage: first_calls MINILM. Times the first call at each of some growing shapes beside a later
// one, for bench/shapes.py. A long call drifts by more than the difference, so each step counts by
// itself, with its least time over several processes.
#include <taper/taper.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <vector>

#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

namespace {

constexpr int kProcesses = 25;
constexpr size_t kMostSteps = 1024;
constexpr std::array<std::array<int64_t, 2>, 8> kShapes{
    {{1, 64}, {1, 128}, {1, 256}, {1, 512}, {8, 128}, {16, 128}, {32, 128}, {16, 512}}};

// The least times so far, in milliseconds.
struct Times {
  Times() { steps.fill(HUGE_VAL); }

  void take(const taper::jit::Method& method, const taper::Tensor& ids) {
    taper::Profile profile;
    const auto start = std::chrono::steady_clock::now();
    const auto results = method.call_flat({ids, ids}, &profile);
    const std::chrono::duration<double, std::milli> all = std::chrono::steady_clock::now() - start;
    double rest = all.count();
    for (count = 0; count < profile.size(); ++count) {
      steps.at(count) = std::min(steps.at(count), profile[count].duration_us / 1000);
      rest -= profile[count].duration_us / 1000;
    }
    outside = std::min(outside, rest);
  }

  double inside() const { return std::accumulate(steps.begin(), steps.begin() + count, 0.0); }

  std::array<double, kMostSteps> steps;
  size_t count = 0;
  double outside = HUGE_VAL;
};

struct Calls {
  Times first;
  Times later;
};

using Table = std::array<Calls, kShapes.size()>;

void time_shapes(const char* path, Table& table) {
  const taper::NoGradGuard no_grad;
  const taper::jit::Module model = taper::load(path);
  const taper::jit::Method method = model.get_method("forward");
  // The very first call also packs the weights.
  Times().take(method, taper::ones({2, 16}, taper::kLong));
  for (size_t i = 0; i < kShapes.size(); ++i) {
    const taper::Tensor ids = taper::ones(kShapes[i], taper::kLong);
    table[i].first.take(method, ids);
    table[i].later.take(method, ids);
  }
}

}  // namespace

int main(int count, char** arguments) {
  void* const shared =
      mmap(nullptr, sizeof(Table), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (count != 2 || shared == MAP_FAILED) return 2;
  Table& table = *new (shared) Table;
  // In a fresh process, the memory that a shape needs has never been touched.
  for (int i = 0; i < kProcesses; ++i) {
    if (fork() == 0) {
      time_shapes(arguments[1], table);
      _exit(0);
    }
    int status = 0;
    if (wait(&status) < 0 || status != 0) return 1;
  }
  std::puts("| Batch x tokens | A later call, ms | Planning, ms | Slower steps, ms | In all, ms |");
  std::puts("| --- | ---: | ---: | ---: | ---: |");
  for (size_t i = 0; i < kShapes.size(); ++i) {
    const auto& [first, later] = table[i];
    const double planning = first.outside - later.outside;
    const double steps = first.inside() - later.inside();
    std::printf("| %d x %d | %.1f | %.1f | %.1f | %.1f |\n", int(kShapes[i][0]), int(kShapes[i][1]),
                later.inside() + later.outside, planning, steps, planning + steps);
  }
}
