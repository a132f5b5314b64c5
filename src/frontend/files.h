// A model's ways to and from paths and streams.
#pragma once

#include <iosfwd>

#include "formats/model.h"
#include "formats/zip_writer.h"

namespace taper::jit {

Module read_module(const formats::InputFile& file, formats::Depth depth,
                   std::optional<Device> device, ExtraFilesMap& extra_files);

// From the stream's position to its end, or all of it if it is at its end.
std::string read_stream(std::istream& in);

void write_module(const Module& module, const ExtraFilesMap& extra_files,
                  const formats::Sink& sink);

}  // namespace taper::jit
