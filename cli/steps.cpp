// Where a call's time goes: the fused steps, as a table, as JSON and as a trace.
#include "steps.h"

#include <fmt/format.h>

#include "timing.h"

namespace taper::cli {
namespace {

// Longer names push their own row to the right rather than widen the whole table.
constexpr size_t kWidestName = 48;

double ratio(double part, double whole) { return whole > 0 ? part / whole : 0; }

double gigaflops_per_second(const StepTiming& step) {
  return ratio(step.flops, step.duration_us * 1e3);
}

StepTiming total_of(const Profile& steps) {
  StepTiming total{.name = "total"};
  for (const StepTiming& step : steps) {
    total.duration_us += step.duration_us;
    total.flops += step.flops;
  }
  return total;
}

}  // namespace

Profile median_steps(const std::vector<Profile>& calls) {
  Profile steps = calls.back();
  for (size_t i = 0; i < steps.size(); ++i) {
    std::vector<double> durations;
    for (const Profile& call : calls) {
      if (i < call.size() && call[i].name == steps[i].name)
        durations.push_back(call[i].duration_us);
    }
    steps[i].duration_us = quantile(durations, 0.5);
  }
  return steps;
}

void print_steps(const Profile& steps) {
  const StepTiming total = total_of(steps);
  size_t width = total.name.size();
  for (const StepTiming& step : steps) width = std::clamp(step.name.size(), width, kWidestName);
  const auto print_row = [&](const StepTiming& step) {
    const std::string speed =
        step.flops > 0 ? fmt::format("{:.1f}", gigaflops_per_second(step)) : "-";
    fmt::print("{:>9.3f} {:>5.1f}% {:>8}  {:<{}}  {}{}\n", step.duration_us / 1e3,
               100 * ratio(step.duration_us, total.duration_us), speed, printable(step.name), width,
               printable(step.shapes), step.fell_back ? "  (on the CPU)" : "");
  };
  fmt::print("{:>9} {:>6} {:>8}  {:<{}}  shapes\n", "ms", "share", "GFLOP/s", "step", width);
  std::ranges::for_each(steps, print_row);
  print_row(total);
}

void write_steps(const Profile& steps, JsonWriter& json) {
  const double total_us = total_of(steps).duration_us;
  json.objects("steps", steps, [&](const StepTiming& step) {
    json.field("name", step.name);
    json.field("shapes", step.shapes);
    json.field("median_ms", step.duration_us / 1e3);
    json.field("share", ratio(step.duration_us, total_us));
    json.field("gflops", gigaflops_per_second(step));
    json.field("cpu_fallback", step.fell_back);
  });
}

std::string trace_of(const Profile& call) {
  JsonWriter json;
  json.objects("traceEvents", call, [&](const StepTiming& step) {
    json.field("name", step.name);
    json.field("ph", "X");  // an event with a duration
    json.field("ts", step.start_us);
    json.field("dur", step.duration_us);
    json.field("pid", 1);
    json.field("tid", 1);
    json.object("args", [&] {
      json.field("shapes", step.shapes);
      json.field("GFLOP/s", gigaflops_per_second(step));
    });
  });
  return json.finish();
}

}  // namespace taper::cli
