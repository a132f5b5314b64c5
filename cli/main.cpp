// The `taper` command: picks what to do, and turns every failure into a message and a status.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <new>

#include "algebra.h"
#include "commands.h"
#include "files.h"
#include "taper/grad_mode.h"
#include "taper/runtime.h"
#include "text.h"

namespace taper::cli {
namespace {

constexpr int kFailure = 1;
constexpr int kBadUsage = 2;

void execute(const Options& options) {
  const NoGradGuard no_grad;
  if (options.threads) set_num_threads(*options.threads);
  if (options.command == Command::Run || options.command == Command::Bench) {
    check_requested(blas_info());
    // Finding a LAPACK that nobody asked for would only slow the start.
    if (std::getenv("TAPER_LAPACK") != nullptr) check_requested(lapack_info());
  }
  switch (options.command) {
    case Command::Run: run_command(options); break;
    case Command::Bench:
      options.compares_blas ? compare_blas_command(options) : bench_command(options);
      break;
    case Command::Inspect: inspect_command(options); break;
    case Command::Ops: ops_command(options); break;
    case Command::Config: config_command(options); break;
    case Command::Doctor: doctor_command(); break;
  }
}

int report(const char* message, int status) {
  std::fprintf(stderr, "taper: %s%s\n", printable(message).c_str(),
               status == kBadUsage ? "; see taper --help" : "");
  return status;
}

}  // namespace
}  // namespace taper::cli

int main(int argc, char** argv) {
  using namespace taper::cli;
  // A closed pipe or a limit on file size is then a failed write like any other.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  try {
    if (const auto options = parse_options(argc, argv)) execute(*options);
    flush_standard_output();
    return 0;
  } catch (const UsageError& error) {
    return report(error.what(), kBadUsage);
  } catch (const std::bad_alloc&) {
    return report("out of memory", kFailure);
  } catch (const std::exception& error) {
    return report(error.what(), kFailure);
  }
}
