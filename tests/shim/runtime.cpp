// The calls of CUDA's driver and of HIP's runtime that taper makes. There is one device.
#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <memory>
#include <mutex>

#include "fibers.h"
#include "streams.h"

namespace taper::shim {
namespace {

constexpr size_t kMemoryBytes = size_t{1} << 30;
// Poison in larger blocks would cost the host more memory than it is worth.
constexpr size_t kLargestPoisoned = size_t{16} << 20;
constexpr int kProcessors = 20;

struct Module {
  int warp_size;
};

struct Function {
  const Kernel* kernel;
  int warp_size;
};

struct LaunchConfig {
  std::array<unsigned, 3> grid, block;
  unsigned shared_bytes;
  Stream* stream;
};

using Executable = std::shared_ptr<const Graph>;

std::mutex memory_mutex;
std::map<const char*, size_t>& blocks = *new std::map<const char*, size_t>;
size_t used_bytes = 0;

bool is_on_device(const char* address, size_t bytes) {
  const std::lock_guard lock(memory_mutex);
  auto block = blocks.upper_bound(address);
  if (block == blocks.begin()) return false;
  --block;
  return address + bytes <= block->first + block->second;
}

Status copy(char* to, const char* from, size_t bytes, Stream* stream, bool to_device,
            bool from_device) {
  if (is_on_device(to, bytes) != to_device || is_on_device(from, bytes) != from_device) {
    return kInvalidValue;
  }
  return enqueue(stream, [=] { std::memcpy(to, from, bytes); });
}

template <class T>
Status give(T* place, T value) {
  *place = value;
  return kSuccess;
}

template <class T>
Status give_in_context(T* place, T value) {
  return context_depth == 0 ? kInvalidContext : give(place, value);
}

bool is_fat_binary(const char* image) { return std::strncmp(image, "\x50\xed\x55\xba", 4) == 0; }

}  // namespace

extern "C" {

Status initialize(unsigned flags) { return flags == 0 ? kSuccess : kInvalidValue; }
Status cuda_version(int* version) { return give(version, 13'000); }
Status hip_version(int* version) { return give(version, 70'000'000); }
Status device_count(int* count) { return give(count, 1); }
Status get_device(int* device, int index) { return index == 0 ? give(device, 0) : kInvalidValue; }

Status device_name(char* name, int room, int /*device*/) {
  std::snprintf(name, room, "taper's shim");
  return kSuccess;
}

Status cuda_attribute(int* value, int attribute, int /*device*/) {
  return attribute == 16 ? give(value, kProcessors) : kInvalidValue;
}
Status hip_attribute(int* value, int attribute, int /*device*/) {
  return attribute == 63 ? give(value, kProcessors) : kInvalidValue;
}

const char* hip_error_text(Status /*status*/) { return "the shim refuses"; }
Status cuda_error_text(Status status, const char** text) {
  return give(text, hip_error_text(status));
}

Status retain_context(void** context, int /*device*/) { return give<void*>(context, &blocks); }
Status set_context(void* context) {
  if (context != nullptr && context != &blocks) return kInvalidContext;
  return give(&context_depth, context == nullptr ? 0 : 1);
}
Status get_context(void** context) {
  return give<void*>(context, context_depth == 0 ? nullptr : &blocks);
}

Status allocate(void** address, size_t bytes) {
  if (context_depth == 0) return kInvalidContext;
  if (bytes == 0) return kInvalidValue;
  const std::lock_guard lock(memory_mutex);
  if (bytes > kMemoryBytes - used_bytes || posix_memalign(address, 256, bytes) != 0) {
    return kOutOfMemory;
  }
  if (bytes <= kLargestPoisoned) std::memset(*address, 0xff, bytes);
  used_bytes += blocks[static_cast<char*>(*address)] = bytes;
  return kSuccess;
}

Status release(char* address) {
  if (context_depth == 0) stop("memory was freed with no current device");
  finish_all();
  const std::lock_guard lock(memory_mutex);
  used_bytes -= blocks.at(address);
  blocks.erase(address);
  std::free(address);
  return kSuccess;
}

Status allocate_host(void** address, size_t bytes, unsigned flags) {
  constexpr unsigned kMapped = 2;
  return (flags & kMapped) != 0 ? allocate(address, bytes) : kInvalidValue;
}

Status upload(char* to, const char* from, size_t bytes, Stream* stream) {
  return copy(to, from, bytes, stream, /*to_device=*/true, /*from_device=*/false);
}
Status download(char* to, const char* from, size_t bytes, Stream* stream) {
  return copy(to, from, bytes, stream, /*to_device=*/false, /*from_device=*/true);
}
Status move_bytes(char* to, const char* from, size_t bytes, Stream* stream) {
  return copy(to, from, bytes, stream, /*to_device=*/true, /*from_device=*/true);
}

Status create_stream(Stream** stream, unsigned /*flags*/) {
  return give_in_context(stream, new_stream());
}
Status wait_for_stream(Stream* stream) { return finish(stream); }
Status create_event(Event** event, unsigned /*flags*/) { return give_in_context(event, new Event); }
Status record_event(Event* event, Stream* stream) { return record(*event, stream); }
Status follow_event(Stream* stream, Event* event, unsigned /*flags*/) {
  return follow(stream, *event);
}

// The image only has to be the right vendor's, since kernels are found by name.
Status load_cuda_module(const Module** module, const char* image) {
  static constexpr Module kModule{32};
  return is_fat_binary(image) ? give_in_context(module, &kModule) : kInvalidImage;
}
Status load_hip_module(const Module** module, const char* image) {
  static constexpr Module kModule{64};
  return is_fat_binary(image) ? kInvalidImage : give_in_context(module, &kModule);
}

Status get_function(Function** function, const Module* module, const char* name) {
  const Kernel* kernel = find_kernel(name);
  return kernel == nullptr ? kNotFound : give(function, new Function{kernel, module->warp_size});
}

// It claims to be code for Hopper, so that the other way to launch is tested too.
Status function_attribute(int* value, int attribute, const Function* /*function*/) {
  constexpr int kPtxVersion = 5;
  return attribute == kPtxVersion ? give(value, 90) : kInvalidValue;
}

Status launch(const Function* function, unsigned grid_x, unsigned grid_y, unsigned grid_z,
              unsigned block_x, unsigned block_y, unsigned block_z, unsigned shared_bytes,
              Stream* stream, const char** arguments, void** extra) {
  if (grid_x == 0 || grid_y * grid_z * block_y * block_z != 1 || shared_bytes != 0 ||
      extra != nullptr) {
    return kInvalidValue;
  }
  const Grid grid{grid_x, block_x, function->warp_size};
  const std::vector<char> bytes(*arguments, *arguments + function->kernel->argument_bytes);
  return enqueue(stream, [=] { run_grid(*function->kernel, grid, bytes); });
}

Status launch_with(const LaunchConfig* config, const Function* function, const char** arguments,
                   void** extra) {
  const auto& [grid, block, shared_bytes, stream] = *config;
  return launch(function, grid[0], grid[1], grid[2], block[0], block[1], block[2], shared_bytes,
                stream, arguments, extra);
}

Status start_graph(Stream* stream, int /*mode*/) { return begin_capture(stream); }
Status end_graph(Stream* stream, Graph** graph) {
  *graph = end_capture(stream);
  return *graph == nullptr ? kIllegalState : kSuccess;
}

Status instantiate(Executable** executable, const Graph* graph, unsigned long long /*flags*/) {
  return give_in_context(executable, new Executable(std::make_shared<Graph>(*graph)));
}

Status launch_graph(const Executable* executable, Stream* stream) {
  return enqueue(stream, [graph = *executable] {
    for (const Work& work : *graph) work();
  });
}

Status destroy_graph(Graph* graph) {
  delete graph;
  return kSuccess;
}
Status destroy_executable(Executable* executable) {
  delete executable;
  return kSuccess;
}

}  // extern "C"

TAPER_EXPORT_BOTH(initialize, cuInit, hipInit);
TAPER_EXPORT(cuda_version, cuDriverGetVersion);
TAPER_EXPORT(hip_version, hipRuntimeGetVersion);
TAPER_EXPORT_BOTH(device_count, cuDeviceGetCount, hipGetDeviceCount);
TAPER_EXPORT_BOTH(get_device, cuDeviceGet, hipDeviceGet);
TAPER_EXPORT_BOTH(device_name, cuDeviceGetName, hipDeviceGetName);
TAPER_EXPORT(cuda_attribute, cuDeviceGetAttribute);
TAPER_EXPORT(hip_attribute, hipDeviceGetAttribute);
TAPER_EXPORT_BOTH(retain_context, cuDevicePrimaryCtxRetain, hipDevicePrimaryCtxRetain);
TAPER_EXPORT_BOTH(set_context, cuCtxSetCurrent, hipCtxSetCurrent);
TAPER_EXPORT_BOTH(get_context, cuCtxGetCurrent, hipCtxGetCurrent);
TAPER_EXPORT_BOTH(allocate, cuMemAlloc_v2, hipMalloc);
TAPER_EXPORT_BOTH(release, cuMemFree_v2, hipFree);
TAPER_EXPORT_BOTH(allocate_host, cuMemHostAlloc, hipHostMalloc);
TAPER_EXPORT_BOTH(upload, cuMemcpyHtoDAsync_v2, hipMemcpyHtoDAsync);
TAPER_EXPORT_BOTH(download, cuMemcpyDtoHAsync_v2, hipMemcpyDtoHAsync);
TAPER_EXPORT_BOTH(move_bytes, cuMemcpyDtoDAsync_v2, hipMemcpyDtoDAsync);
TAPER_EXPORT_BOTH(create_stream, cuStreamCreate, hipStreamCreateWithFlags);
TAPER_EXPORT_BOTH(wait_for_stream, cuStreamSynchronize, hipStreamSynchronize);
TAPER_EXPORT_BOTH(create_event, cuEventCreate, hipEventCreateWithFlags);
TAPER_EXPORT_BOTH(record_event, cuEventRecord, hipEventRecord);
TAPER_EXPORT_BOTH(follow_event, cuStreamWaitEvent, hipStreamWaitEvent);
TAPER_EXPORT(load_cuda_module, cuModuleLoadData);
TAPER_EXPORT(load_hip_module, hipModuleLoadData);
TAPER_EXPORT_BOTH(get_function, cuModuleGetFunction, hipModuleGetFunction);
TAPER_EXPORT_BOTH(launch, cuLaunchKernel, hipModuleLaunchKernel);
TAPER_EXPORT_BOTH(start_graph, cuStreamBeginCapture_v2, hipStreamBeginCapture);
TAPER_EXPORT_BOTH(end_graph, cuStreamEndCapture, hipStreamEndCapture);
TAPER_EXPORT_BOTH(instantiate, cuGraphInstantiateWithFlags, hipGraphInstantiateWithFlags);
TAPER_EXPORT_BOTH(launch_graph, cuGraphLaunch, hipGraphLaunch);
TAPER_EXPORT_BOTH(destroy_graph, cuGraphDestroy, hipGraphDestroy);
TAPER_EXPORT_BOTH(destroy_executable, cuGraphExecDestroy, hipGraphExecDestroy);
TAPER_EXPORT(hip_error_text, hipGetErrorString);
TAPER_EXPORT(cuda_error_text, cuGetErrorString);
TAPER_EXPORT(function_attribute, cuFuncGetAttribute);
TAPER_EXPORT(launch_with, cuLaunchKernelEx);

}  // namespace taper::shim
