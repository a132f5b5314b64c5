// The commands. Each prints its result, and throws if it fails.
#pragma once

#include "options.h"

namespace taper::cli {

void run_command(const Options& options);
void bench_command(const Options& options);
void compare_blas_command(const Options& options);
void inspect_command(const Options& options);
void ops_command(const Options& options);
void config_command(const Options& options);
void doctor_command();

}  // namespace taper::cli
