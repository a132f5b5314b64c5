// The commands. Each prints its result, and throws if it fails.
#pragma once

#include "options.h"

namespace taper::cli {

void run_command(const Options& options);
void bench_command(const Options& options);
void inspect_command(const Options& options);

}  // namespace taper::cli
