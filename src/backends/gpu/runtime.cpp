#include "backends/gpu/runtime.h"

#include "core/check.h"

namespace taper::gpu {
namespace {

Library open_runtime(Vendor vendor) try {
  return vendor == Vendor::kNvidia ? Library(vendor, "cuda", {1})
                                   : Library(vendor, "amdhip64", {7, 6, 5});
} catch (const Error& error) {
  fail(vendor == Vendor::kNvidia ? "NVIDIA's driver is not installed ("
                                 : "the HIP runtime is missing; install ROCm, or set ROCM_PATH (",
       error.what(), ")");
}

}  // namespace

Runtime::Runtime(Vendor whose) : vendor(whose) {
  Library library = open_runtime(vendor);
  library.bind(initialize, "cuInit", "hipInit");
  library.bind(driver_version, "cuDriverGetVersion", "hipRuntimeGetVersion");
  library.bind(device_count, "cuDeviceGetCount", "hipGetDeviceCount");
  library.bind(get_device, "cuDeviceGet", "hipDeviceGet");
  library.bind(device_name, "cuDeviceGetName", "hipDeviceGetName");
  library.bind(device_attribute, "cuDeviceGetAttribute", "hipDeviceGetAttribute");
  library.bind(retain_context, "cuDevicePrimaryCtxRetain", "hipDevicePrimaryCtxRetain");
  library.bind(set_context, "cuCtxSetCurrent", "hipCtxSetCurrent");
  library.bind(get_context, "cuCtxGetCurrent", "hipCtxGetCurrent");
  library.bind(allocate, "cuMemAlloc_v2", "hipMalloc");
  library.bind(release, "cuMemFree_v2", "hipFree");
  library.bind(allocate_host, "cuMemHostAlloc", "hipHostMalloc");
  library.bind(upload, "cuMemcpyHtoDAsync_v2", "hipMemcpyHtoDAsync");
  library.bind(download, "cuMemcpyDtoHAsync_v2", "hipMemcpyDtoHAsync");
  library.bind(move, "cuMemcpyDtoDAsync_v2", "hipMemcpyDtoDAsync");
  library.bind(create_stream, "cuStreamCreate", "hipStreamCreateWithFlags");
  library.bind(wait_for_stream, "cuStreamSynchronize", "hipStreamSynchronize");
  library.bind(create_event, "cuEventCreate", "hipEventCreateWithFlags");
  library.bind(record_event, "cuEventRecord", "hipEventRecord");
  library.bind(follow_event, "cuStreamWaitEvent", "hipStreamWaitEvent");
  library.bind(load_module, "cuModuleLoadData", "hipModuleLoadData");
  library.bind(get_function, "cuModuleGetFunction", "hipModuleGetFunction");
  library.bind(launch, "cuLaunchKernel", "hipModuleLaunchKernel");
  library.bind(begin_capture, "cuStreamBeginCapture_v2", "hipStreamBeginCapture");
  library.bind(end_capture, "cuStreamEndCapture", "hipStreamEndCapture");
  library.bind(instantiate, "cuGraphInstantiateWithFlags", "hipGraphInstantiateWithFlags");
  library.bind(launch_graph, "cuGraphLaunch", "hipGraphLaunch");
  library.bind(destroy_graph, "cuGraphDestroy", "hipGraphDestroy");
  library.bind(destroy_executable, "cuGraphExecDestroy", "hipGraphExecDestroy");
  path = library.path();
  if (vendor == Vendor::kAmd) {
    library.bind(hip_error_text, nullptr, "hipGetErrorString");
    return;
  }
  library.bind(cuda_error_text, "cuGetErrorString");
  library.bind(function_attribute, "cuFuncGetAttribute");
  // Graphs can hold overlapping launches from CUDA 12.3 on.
  constexpr int kOverlapsInGraphs = 12030;
  if (int version = 0; driver_version(&version) == 0 && version >= kOverlapsInGraphs) {
    library.bind(launch_with, "cuLaunchKernelEx");
  }
}

std::string Runtime::describe(Status status) const {
  const char* text = nullptr;
  if (hip_error_text != nullptr) text = hip_error_text(status);
  if (cuda_error_text != nullptr) cuda_error_text(status, &text);
  return str(text != nullptr ? text : "unknown error", " (", name(), " error ", status, ")");
}

void Runtime::check(Status status, const char* doing) const {
  TAPER_CHECK(status == 0, "could not ", doing, ": ", describe(status));
}

}  // namespace taper::gpu
