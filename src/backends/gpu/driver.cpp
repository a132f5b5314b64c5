// Each thread has a stream of its own. Work that is only enqueued forms one chain across these
// streams, so that tensors pass safely between threads. Work that is waited for, as a plan is,
// follows that chain but does not join it, so that the plans of several threads run side by side.
#include "backends/gpu/driver.h"

#include <atomic>
#include <deque>
#include <map>
#include <unordered_map>

#include "backends/gpu/arguments.h"

namespace taper::gpu {
namespace {

using namespace compute;

// What one thread uses of one device. It passes to another thread when this one ends.
struct Context {
  Handle stream = nullptr;
  Handle capture_stream = nullptr;
  Handle event = nullptr;
  Handle blas = nullptr;
  Handle random = nullptr;
  Handle dnn = nullptr;
  std::atomic<bool> is_taken{true};
};

struct GiveBack {
  void operator()(Context* context) const { context->is_taken = false; }
};
using TakenContexts = std::map<const Driver*, std::unique_ptr<Context, GiveBack>>;

// A static's destructor runs after those of its thread's objects, and then gets a new table.
TakenContexts& contexts_of_thread() {
  constinit thread_local TakenContexts* taken = nullptr;
  struct Owner {
    ~Owner() { delete std::exchange(taken, nullptr); }
  };
  thread_local const Owner owner;
  if (taken == nullptr) taken = new TakenContexts;
  return *taken;
}

struct LoadedKernel {
  Handle function = nullptr;
  bool overlaps = false;  // it waits for the kernel before it by itself
};

class GpuDriver final : public Driver {
 public:
  GpuDriver(const Runtime& runtime, MathLibraries& libraries, int index)
      : runtime_(runtime), libraries_(libraries) {
    int device = 0;
    runtime.check(runtime.get_device(&device, index), "find the device");
    runtime.check(runtime.retain_context(&primary_, device), "open the device");
    runtime.check(
        runtime.device_attribute(&limits_.processors, runtime.processor_count_attribute(), device),
        "count the device's processors");
  }

  const Limits& limits() const override { return limits_; }

  void* allocate(size_t bytes) override {
    const Current current(*this);
    void* address = nullptr;
    const Status status = runtime_.allocate(&address, bytes);
    if (status == Runtime::kOutOfMemory) return nullptr;
    runtime_.check(status, "allocate memory");
    return address;
  }

  // The runtime waits for the work in flight, which would spoil a capture.
  void release(void* address) noexcept override {
    const Current current(*this);
    const std::lock_guard lock(capture_mutex_);
    runtime_.release(address);
  }

  Mapping allocate_mapped(size_t bytes) override {
    const Current current(*this);
    void* address = nullptr;
    runtime_.check(runtime_.allocate_host(&address, bytes, Runtime::kPortableAndMapped),
                   "allocate pinned memory");
    return {address, static_cast<std::byte*>(address)};
  }

  void upload(const void* from, void* to, size_t bytes) override {
    run_and_wait([&](Context& context) {
      runtime_.check(runtime_.upload(to, from, bytes, context.stream), "copy to the device");
    });
  }

  void download(const void* from, void* to, size_t bytes) override {
    run_and_wait([&](Context& context) {
      runtime_.check(runtime_.download(to, from, bytes, context.stream), "copy from the device");
    });
  }

  void enqueue(std::span<const Command> commands) override {
    const Current current(*this);
    Context& context = own_context();
    const std::lock_guard lock(chain_mutex_);
    follow_chain(context);
    chain_end_ = &context;
    ++chain_length_;
    issue(commands, context, context.stream);
  }

  void execute(std::span<const Command> commands) override {
    run_and_wait([&](Context& context) { issue(commands, context, context.stream); });
  }

  void synchronize() override { execute({}); }

  std::unique_ptr<Recording> record(std::span<const Command> commands) override {
    const Current current(*this);
    Context& context = own_context();
    Handle captured = nullptr;
    const auto end_capture = [&] {
      return runtime_.end_capture(context.capture_stream, &captured);
    };
    const auto destroy = [&](Handle* graph) {
      if (*graph != nullptr) runtime_.destroy_graph(*graph);
    };
    const std::unique_ptr<Handle, decltype(destroy)> cleanup(&captured, destroy);
    const std::lock_guard lock(capture_mutex_);
    runtime_.check(runtime_.begin_capture(context.capture_stream, Runtime::kRelaxedCapture),
                   "start a graph");
    try {
      issue(commands, context, context.capture_stream);
    } catch (...) {
      end_capture();
      throw;
    }
    runtime_.check(end_capture(), "capture a graph");
    auto graph = std::make_unique<Graph>(*this);
    const Status status = runtime_.instantiate(&graph->executable, captured, 0);
    if (status == Runtime::kOutOfMemory)
      throw NoRoom("out of memory: could not instantiate a graph");
    runtime_.check(status, "instantiate a graph");
    return graph;
  }

  bool has_blas() override { return handle_of(libraries_.blas, &Context::blas) != nullptr; }
  bool has_random() override { return handle_of(libraries_.random, &Context::random) != nullptr; }

  std::optional<size_t> workspace_for(const LibraryConvolution& convolution) override {
    Handle handle = handle_of(libraries_.dnn, &Context::dnn);
    const Current current(*this);
    return handle == nullptr ? std::nullopt
                             : libraries_.dnn.get()->workspace_for(handle, convolution);
  }

 private:
  // Leaves the thread's current device as the host program set it. If this fails, so does the call
  // that follows.
  class Current {
   public:
    explicit Current(const GpuDriver& driver) : runtime_(driver.runtime_) {
      runtime_.get_context(&previous_);
      is_changed_ = previous_ != driver.primary_ && runtime_.set_context(driver.primary_) == 0;
    }
    ~Current() {
      if (is_changed_) runtime_.set_context(previous_);
    }
    Current(const Current&) = delete;
    Current& operator=(const Current&) = delete;

   private:
    const Runtime& runtime_;
    Handle previous_ = nullptr;
    bool is_changed_ = false;
  };

  struct Graph final : Recording {
    explicit Graph(const GpuDriver& owner) : driver(owner) {}
    ~Graph() override {
      const Current current(driver);
      if (executable != nullptr) driver.runtime_.destroy_executable(executable);
    }
    Graph(const Graph&) = delete;
    Graph& operator=(const Graph&) = delete;

    const GpuDriver& driver;
    Handle executable = nullptr;
  };

  Context& take_context() {
    const std::lock_guard lock(tables_mutex_);
    for (Context& context : contexts_) {
      if (!context.is_taken.exchange(true)) return context;
    }
    Context& context = contexts_.emplace_back();
    // A blocking stream keeps its order with a program's own work on the default stream.
    runtime_.check(runtime_.create_stream(&context.stream, 0), "create a stream");
    runtime_.check(runtime_.create_stream(&context.capture_stream, Runtime::kNonBlockingStream),
                   "create a stream");
    runtime_.check(runtime_.create_event(&context.event, Runtime::kEventWithoutTiming),
                   "create an event");
    return context;
  }

  Context& own_context() {
    auto& context = contexts_of_thread()[this];
    if (!context) context.reset(&take_context());
    return *context;
  }

  // Null if the library is absent, or cannot work with this device.
  template <class Functions>
  Handle handle_of(OnDemand<Functions>& library, Handle Context::* member) {
    if (library.get() == nullptr) return nullptr;
    const Current current(*this);
    Handle& handle = own_context().*member;
    if (handle == nullptr) {
      const std::lock_guard lock(capture_mutex_);
      handle = library.get()->create();
    }
    return handle;
  }

  // The caller holds `chain_mutex_`.
  void follow_chain(Context& context) {
    if (chain_end_ == nullptr || chain_end_ == &context) return;
    runtime_.check(runtime_.record_event(context.event, chain_end_->stream), "record an event");
    runtime_.check(runtime_.follow_event(context.stream, context.event, 0), "wait for an event");
  }

  template <class Work>
  void run_and_wait(const Work& work) {
    const Current current(*this);
    Context& context = own_context();
    std::unique_lock lock(chain_mutex_);
    follow_chain(context);
    const uint64_t length = chain_length_;
    lock.unlock();
    try {
      work(context);
    } catch (...) {
      // What was issued uses memory that the caller is about to free.
      runtime_.wait_for_stream(context.stream);
      throw;
    }
    runtime_.check(runtime_.wait_for_stream(context.stream), "finish the work on the device");
    lock.lock();
    if (chain_length_ == length) chain_end_ = nullptr;
  }

  LoadedKernel load(const Kernel& kernel) {
    const std::lock_guard lock(tables_mutex_);
    if (const auto found = kernels_.find(&kernel); found != kernels_.end()) return found->second;
    const bool is_cuda = runtime_.vendor == Vendor::kNvidia;
    Handle module = nullptr;
    const Status status =
        runtime_.load_module(&module, (is_cuda ? kernel.cuda : kernel.hip).data());
    TAPER_CHECK(status != Runtime::kNoCodeForDevice,
                "this build of taper has no code for this GPU; rebuild it with the GPU in ",
                is_cuda ? "CMAKE_CUDA_ARCHITECTURES" : "TAPER_HIP_ARCHITECTURES");
    runtime_.check(status, "load a kernel");
    LoadedKernel loaded;
    runtime_.check(runtime_.get_function(&loaded.function, module, kernel.name), "find a kernel");
    // See TAPER_TAKE_TURN. Code for an older architecture lacks it, even on a newer GPU.
    int version = 0;
    loaded.overlaps =
        runtime_.launch_with != nullptr &&
        runtime_.function_attribute(&version, Runtime::kPtxVersion, loaded.function) == 0 &&
        version >= 90;
    return kernels_[&kernel] = loaded;
  }

  void issue(const Dispatch& dispatch, Context& /*context*/, Handle stream) {
    KernelArguments<decltype(dispatch.parameters)> arguments{
        {}, dispatch.header, dispatch.parameters};
    for (int slot = 0; slot < kSlots; ++slot) arguments.slots[slot] = dispatch.slots[slot].address;
    void* argument = &arguments;
    const LoadedKernel kernel = load(*dispatch.kernel);
    LaunchAttribute overlap{Runtime::kOverlapsPrevious, {1}};
    const LaunchConfig config{{dispatch.groups, 1, 1}, {kThreads, 1, 1}, 0, stream, &overlap, 1};
    runtime_.check(kernel.overlaps && !dispatch.is_long
                       ? runtime_.launch_with(&config, kernel.function, &argument, nullptr)
                       : runtime_.launch(kernel.function, dispatch.groups, 1, 1, kThreads, 1, 1, 0,
                                         stream, &argument, nullptr),
                   "launch a kernel");
  }

  void issue(const Move& move, Context& /*context*/, Handle stream) {
    runtime_.check(runtime_.move(move.to, move.from, move.bytes, stream), "copy on the device");
  }

  void issue(const Replay& replay, Context& /*context*/, Handle stream) {
    const auto* graph = static_cast<const Graph*>(replay.recording);
    runtime_.check(runtime_.launch_graph(graph->executable, stream), "launch a graph");
  }

  // The thread that encoded these has made its handles.
  void issue(const LibraryProduct& product, Context& context, Handle stream) {
    libraries_.blas.get()->run(context.blas, stream, product);
  }
  void issue(const LibraryConvolution& convolution, Context& context, Handle stream) {
    libraries_.dnn.get()->run(context.dnn, stream, convolution);
  }
  void issue(const LibraryRandom& draw, Context& context, Handle stream) {
    libraries_.random.get()->run(context.random, stream, draw);
  }

  void issue(std::span<const Command> commands, Context& context, Handle stream) {
    for (const Command& command : commands) {
      std::visit([&](const auto& each) { issue(each, context, stream); }, command);
    }
  }

  const Runtime& runtime_;
  MathLibraries& libraries_;
  Handle primary_ = nullptr;
  Limits limits_;
  std::mutex capture_mutex_;
  std::mutex chain_mutex_;
  Context* chain_end_ = nullptr;  // null when all of the chain is done
  uint64_t chain_length_ = 0;
  std::mutex tables_mutex_;
  std::deque<Context> contexts_;
  std::unordered_map<const Kernel*, LoadedKernel> kernels_;
};

}  // namespace

std::unique_ptr<Driver> open_driver(const Runtime& runtime, MathLibraries& libraries, int index) {
  return std::make_unique<GpuDriver>(runtime, libraries, index);
}

}  // namespace taper::gpu
