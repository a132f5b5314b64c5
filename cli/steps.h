// Where a call's time goes: the fused steps, as a table, as JSON and as a trace.
#pragma once

#include <string>
#include <vector>

#include "json.h"
#include "taper/profile.h"

namespace taper::cli {

// The steps of the last call, each with its median duration over the calls that ran it.
Profile median_steps(const std::vector<Profile>& calls);

void print_steps(const Profile& steps);
void write_steps(const Profile& steps, JsonWriter& json);

// One call in Chrome's trace-event format, which Perfetto opens.
std::string trace_of(const Profile& call);

}  // namespace taper::cli
