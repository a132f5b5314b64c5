#include "formats/model.h"

#include "formats/foreign.h"
#include "formats/pt2/reader.h"

namespace taper::formats {
namespace {

template <class Result>
Result with_archive(const std::string& path, Result (*read)(const Archive&)) {
  return about_file("cannot load", path, [&] {
    const InputFile file(path);
    if (!Archive::is_zip(file)) reject_foreign_file(file);
    Archive archive(file);
    if (!archive.enter_folder_of("archive_format")) reject_foreign_archive(archive);
    return read(archive);
  });
}

}  // namespace

Model read_model(const std::string& path) { return with_archive(path, pt2::read); }

ModelInfo describe_model(const std::string& path) { return with_archive(path, pt2::describe); }

}  // namespace taper::formats
