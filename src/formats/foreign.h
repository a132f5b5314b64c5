// Telling a user what a file is, when it is no model that taper runs, and what to do about it.
#pragma once

#include "formats/archive.h"
#include "formats/file.h"

namespace taper::formats {

// Throws if the file is what a download leaves in place of a model: nothing, a pointer or a page.
void reject_failed_download(const InputFile& file);

enum class Wanted : uint8_t { kModel, kCheckpoint };

[[noreturn]] void reject_foreign_file(const InputFile& file, Wanted wanted);

[[noreturn]] void reject_foreign_archive(const Archive& archive, Wanted wanted);

}  // namespace taper::formats
