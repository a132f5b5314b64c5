// The grammar of the command line. CLI11 is slow to compile, so only this file includes it.
#include "options.h"

#include <CLI/CLI.hpp>
#include <cmath>
#include <cstdio>

#include "decode.h"
#include "taper/error.h"
#include "taper/runtime.h"

namespace taper::cli {
namespace {

// CLI::Range lets NaN through, and prints its bounds with hundreds of digits.
CLI::Validator number_that_is(const std::string& description, bool (*accepts)(double)) {
  const auto check = [=](const std::string& text) -> std::string {
    char* rest = nullptr;
    const double value = std::strtod(text.c_str(), &rest);
    if (!text.empty() && *rest == '\0' && std::isfinite(value) && accepts(value)) return "";
    return "expected " + description + ", got \"" + text + "\"";
  };
  return {check, ""};
}

CLI::Validator positive() {
  return number_that_is("a positive number", [](double value) { return value > 0; });
}

// An unset shell variable must not silently turn an option off.
CLI::Option* add_path(CLI::App& command, const char* name, std::string& path, const char* help) {
  return command.add_option(name, path, help)
      ->type_name("PATH")
      ->check(
          [](const std::string& text) { return text.empty() ? "expected a path, got \"\"" : ""; });
}

CLI::App& add_command(CLI::App& app, Command which, const char* name, const char* help,
                      Options& options) {
  CLI::App& command = *app.add_subcommand(name, help);
  command.callback([which, &options] { options.command = which; });
  return command;
}

CLI::App& add_model_command(CLI::App& app, Command which, const char* name, const char* help,
                            Options& options) {
  CLI::App& command = add_command(app, which, name, help, options);
  add_path(command, "MODEL", options.model, "A .pt2, TorchScript or lite file")->required();
  const auto set_device = [&options](const std::string& text) {
    try {
      options.device = Device(text);
    } catch (const Error& error) {
      throw CLI::ValidationError("--device", error.what());
    }
  };
  command
      .add_option_function<std::string>("--device", set_device,
                                        "cpu (the default), vulkan, cuda or hip; cuda:1 picks one")
      ->type_name("DEVICE");
  command.add_option("--input", options.inputs, "A .npy file; repeat it for each input, in order")
      ->type_name("PATH")
      ->allow_extra_args(false);
  command.add_option("--method", options.method, "The method to call (default: forward)");
  command.add_option("--threads", options.threads, "The most threads to use (default: all cores)")
      ->check(positive());
  return command;
}

void add_json(CLI::App& command, Options& options) {
  command.add_flag("--json", options.json, "Print one line of JSON");
}

void add_image_options(CLI::App& run, ImageOptions& image) {
  CLI::Option* path = add_path(run, "--image", image.path, "A JPEG or PNG picture, as an input");
  run.add_option("--size", image.size, "N or H,W (default: the model's, or else 224)")
      ->delimiter(',')
      ->expected(1, 2)
      ->allow_extra_args(false)
      ->check(number_that_is("a number from 1 to " + std::to_string(kLongestSide),
                             [](double value) { return value >= 1 && value <= kLongestSide; }))
      ->needs(path);
  CLI::Option* crop =
      run.add_option("--crop", image.crop, "The share of the shorter side to keep (default: 0.875)")
          ->check(number_that_is("a number from 0.1 to 1",
                                 [](double value) { return value >= 0.1 && value <= 1; }))
          ->needs(path);
  run.add_flag("--stretch", image.stretch, "Stretch the whole picture to the input's size")
      ->needs(path)
      ->excludes(crop);
  const auto add_per_channel = [&](const char* name, std::vector<double>& to, const char* help) {
    return run.add_option(name, to, help)->delimiter(',')->allow_extra_args(false)->needs(path);
  };
  add_per_channel("--mean", image.mean, "Subtracted from values in [0, 1] (default: ImageNet's)")
      ->check(number_that_is("a number", [](double) { return true; }));
  add_per_channel("--std", image.deviation, "Then divides them; both take V or R,G,B")
      ->check(positive());
}

void add_run(CLI::App& app, Options& options) {
  CLI::App& run = add_model_command(app, Command::Run, "run", "Run a model once", options);
  add_image_options(run, options.image);
  add_path(run, "--output", options.output, "A folder for the results: out0.npy, out1.npy, ...");
  run.add_option("--top", options.top, "Print this many of the best classes")->check(positive());
  add_path(run, "--labels", options.labels, "The names of the classes, one on each line");
  run.add_flag("--interpret", options.interpret, "Run op by op, with no plan");
}

void add_bench(CLI::App& app, Options& options) {
  CLI::App& bench = add_model_command(app, Command::Bench, "bench", "Time a model", options);
  bench.add_option("--seconds", options.seconds, "How long to measure (default: 2)")
      ->check(positive());
  bench.add_flag("--profile", options.profile, "Also time each fused step");
  add_path(bench, "--trace", options.trace, "Write the steps of one call, for Perfetto");
  add_json(bench, options);
  CLI::Option* blas = bench.add_flag("--blas", options.compares_blas,
                                     "In place of a model, time products on each BLAS here");
  bench.get_option("MODEL")->required(false);
  for (const char* other : {"MODEL", "--device", "--input", "--method", "--profile", "--trace"}) {
    blas->excludes(other);
  }
}

void add_inspect(CLI::App& app, Options& options) {
  const char* help = "Show a model's inputs, results, methods and ops";
  add_json(add_model_command(app, Command::Inspect, "inspect", help, options), options);
}

void add_ops(CLI::App& app, Options& options) {
  add_command(app, Command::Ops, "ops", "Print the op list for a small build", options)
      .add_option("MODEL", options.models, "Any .pt2, TorchScript and lite files")
      ->type_name("PATH")
      ->required();
}

void add_reports(CLI::App& app, Options& options) {
  add_json(add_command(app, Command::Config, "config", "Show what is built in and what was loaded",
                       options),
           options);
  add_command(app, Command::Doctor, "doctor", "Test each library and device, and say what to fix",
              options);
}

}  // namespace

std::optional<Options> parse_options(int argc, const char* const* argv) {
  Options options;
  CLI::App app("Runs saved PyTorch models.", "taper");
  app.set_version_flag("--version", std::string("taper ") + version() + "\n");
  // At most one, so that a misspelled command is named in the error.
  app.require_subcommand(-1);
  add_run(app, options);
  add_bench(app, options);
  add_inspect(app, options);
  add_ops(app, options);
  add_reports(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    std::fputs(app.help().c_str(), stdout);
    return std::nullopt;
  } catch (const CLI::CallForVersion& request) {
    std::fputs(request.what(), stdout);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (app.get_subcommands().empty())
    throw UsageError("expected a command: run, bench, inspect, ops, config or doctor");
  if (options.command == Command::Bench && options.model.empty() && !options.compares_blas) {
    throw UsageError("MODEL is required");
  }
  return options;
}

}  // namespace taper::cli
