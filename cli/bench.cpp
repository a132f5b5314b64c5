// `taper bench`: times the call that users make, from ordinary inputs to ordinary results.
#include <fmt/format.h>

#include <limits>

#include "commands.h"
#include "files.h"
#include "inputs.h"
#include "json.h"
#include "steps.h"
#include "taper/backends.h"
#include "taper/runtime.h"
#include "timing.h"

namespace taper::cli {
namespace {

constexpr double kWarmUpShare = 0.1;
constexpr double kProfileShare = 0.5;
constexpr size_t kFewestCalls = 3;
// These bound the memory that the measurements take.
constexpr size_t kMostCalls = 100'000;
constexpr size_t kMostProfiledCalls = 100;

struct Measurements {
  Device device = kCPU;
  double load_ms = 0;
  double first_run_ms = 0;
  std::vector<double> calls_ms;
  double peak_rss_mb = 0;
  double cpu_fallbacks = 0;  // in each call
};

// Collects what `call` gives, until `seconds` have passed or it has been called `most` times.
template <class Call>
auto repeat(double seconds, size_t most, Call call) {
  std::vector<decltype(call())> results;
  const Stopwatch watch;
  while (results.size() < kFewestCalls ||
         (results.size() < most && watch.milliseconds() < seconds * 1e3)) {
    results.push_back(call());
  }
  return results;
}

// NaN without /proc. getrusage would not do: after exec it still counts the parent's memory.
double peak_resident_mebibytes() {
  constexpr std::string_view kField = "VmHWM:";
  try {
    const std::string status = read_file("/proc/self/status");
    return std::stod(status.substr(status.find(kField)).substr(kField.size())) * 1024 / kMebibyte;
  } catch (const std::exception&) {
    return std::numeric_limits<double>::quiet_NaN();
  }
}

void print_text(const Measurements& measured) {
  fmt::print("median       {:10.3f} ms  ({} calls, {} thread{}, {})\n",
             quantile(measured.calls_ms, 0.5), measured.calls_ms.size(), get_num_threads(),
             get_num_threads() == 1 ? "" : "s", cpu_isa());
  fmt::print("p95          {:10.3f} ms\n", quantile(measured.calls_ms, 0.95));
  fmt::print("fastest      {:10.3f} ms\n", quantile(measured.calls_ms, 0));
  fmt::print("load         {:10.3f} ms\n", measured.load_ms);
  fmt::print("first run    {:10.3f} ms\n", measured.first_run_ms);
  fmt::print("peak memory  {:10.1f} MiB\n", measured.peak_rss_mb);
  if (measured.device.is_cpu()) return;
  fmt::print("fallbacks    {:10g} steps of each call ran on the CPU\n", measured.cpu_fallbacks);
  fmt::print("device       {} ({})\n", measured.device.str(), hardware_name(measured.device));
}

void write_json(const Measurements& measured, JsonWriter& json) {
  json.field("median_ms", quantile(measured.calls_ms, 0.5));
  json.field("p95_ms", quantile(measured.calls_ms, 0.95));
  json.field("min_ms", quantile(measured.calls_ms, 0));
  json.field("load_ms", measured.load_ms);
  json.field("first_run_ms", measured.first_run_ms);
  json.field("peak_rss_mb", measured.peak_rss_mb);
  json.field("device", measured.device.str());
  json.field("device_name", hardware_name(measured.device));
  json.field("cpu_fallbacks", measured.cpu_fallbacks);
  json.field("iterations", measured.calls_ms.size());
  json.field("threads", get_num_threads());
  json.field("isa", cpu_isa());
}

// Calls of their own, so that the clock reads between steps stay out of the headline figures.
Profile profile_steps(const jit::Method& method, const std::vector<IValue>& inputs,
                      const Options& options) {
  if (!options.profile && options.trace.empty()) return {};
  const auto calls = repeat(options.seconds * kProfileShare, kMostProfiledCalls, [&] {
    Profile call;
    method.call_flat(inputs, &call);
    return call;
  });
  if (!options.trace.empty()) write_file(options.trace, trace_of(calls.back()));
  return median_steps(calls);
}

}  // namespace

void bench_command(const Options& options) {
  Measurements measured;
  const Stopwatch loading;
  const jit::Module model = load(options.model, options.device);
  measured.load_ms = loading.milliseconds();
  measured.device = model.device();

  const jit::Method method = model.get_method(options.method);
  const std::vector<IValue> inputs = given_or_random_inputs(model, options);
  const auto timed_call = [&] { return time_call(method, inputs, measured.device); };
  measured.first_run_ms = timed_call();
  for (const Stopwatch watch; watch.milliseconds() < options.seconds * kWarmUpShare * 1e3;) {
    timed_call();
  }
  const int64_t fallbacks = device_statistics(model.device()).cpu_fallbacks;
  measured.calls_ms = repeat(options.seconds, kMostCalls, timed_call);
  measured.cpu_fallbacks = double(device_statistics(model.device()).cpu_fallbacks - fallbacks) /
                           double(measured.calls_ms.size());
  measured.peak_rss_mb = peak_resident_mebibytes();
  const Profile steps = profile_steps(method, inputs, options);

  if (options.json) {
    JsonWriter json;
    write_json(measured, json);
    if (options.profile) write_steps(steps, json);
    fmt::print("{}", json.finish());
  } else {
    if (options.profile) print_steps(steps);
    print_text(measured);
  }
}

}  // namespace taper::cli
