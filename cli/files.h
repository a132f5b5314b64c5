// Whole files in and out, with errors that name the file and the cause.
#pragma once

#include <string>
#include <string_view>

namespace taper::cli {

// Refuses a file of more than 256 MiB, which is no picture or list of labels.
std::string read_file(const std::string& path);

void write_file(const std::string& path, std::string_view content);

// Throws if anything that was printed did not arrive.
void flush_standard_output();

}  // namespace taper::cli
