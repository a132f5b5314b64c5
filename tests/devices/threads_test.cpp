// Many threads on one device.
#include <barrier>
#include <thread>

#include "planned.h"

namespace taper::test {
namespace {

constexpr int kThreadCount = 6;

void on_all_threads(const std::function<void(int)>& work) {
  std::vector<std::jthread> threads(kThreadCount);
  for (int thread = 0; thread < kThreadCount; ++thread)
    threads[thread] = std::jthread(work, thread);
}

TEST(Threads, CallOneModel) {
  const jit::Module model = load("examples/demo/fashion.pt2", test_device());
  const Tensor pictures = sample({kThreadCount, 1, 1, 28, 28});
  const auto classify = [&](int thread) {
    return model.forward({on_device(pictures[thread])}).toTensor().to(kCPU);
  };
  Tensors results(kThreadCount);
  on_all_threads([&](int thread) { results[thread] = classify(thread); });
  for (int thread = 0; thread < kThreadCount; ++thread) {
    EXPECT_TRUE(matches(results[thread], exactly(classify(thread))));
  }
}

TEST(Threads, PlanAndFailBesideEachOther) {
  const Tensor table = on_device(arange(50, kFloat).view({50, 1}));
  Planned model([&](const Tensor& x) { return embedding(table, x).sum(); });
  on_all_threads([&](int thread) {
    const int size = 1 + thread % 3;
    for (int call = 0; call < 20; ++call) {
      const int index = thread + call;
      EXPECT_EQ(model(on_device(full({size}, index, kLong))).item<int>(), size * index);
      EXPECT_THAT([&] { model(on_device(full({size}, 50 + index, kLong))); },
                  fails_with(str("index ", 50 + index, " ")));
      if (call % 7 == thread) empty_cache(test_device());
    }
  });
}

// Nothing waits for the device until the end, and the memory that one thread frees goes to another.
TEST(Threads, PassTensorsAround) {
  constexpr int kRounds = 12;
  Planned add_one([](const Tensor& x) { return x + 1; });
  Tensors tensors(kThreadCount);
  std::barrier turn(kThreadCount);
  on_all_threads([&](int thread) {
    tensors[thread] = full({1031}, 100.0 * thread, test_device());
    for (int round = 1; round <= kRounds; ++round) {
      turn.arrive_and_wait();
      Tensor& tensor = tensors[(thread + round) % kThreadCount];
      tensor = round % 5 == 0 ? add_one(tensor) : (tensor * 2 + 2) / 2;
    }
  });
  for (int thread = 0; thread < kThreadCount; ++thread) {
    EXPECT_TRUE(matches(tensors[thread], exactly(full({1031}, 100.0 * thread + kRounds))));
  }
}

}  // namespace
}  // namespace taper::test
