// Telling a user what a file is, when it is no model that taper runs, and what to do about it.
#pragma once

#include "formats/archive.h"
#include "formats/file.h"

namespace taper::formats {

[[noreturn]] void reject_foreign_file(const InputFile& file);

[[noreturn]] void reject_foreign_archive(const Archive& archive);

}  // namespace taper::formats
