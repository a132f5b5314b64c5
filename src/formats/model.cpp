#include "formats/model.h"

#include <algorithm>

#include "core/listing.h"
#include "formats/foreign.h"
#include "formats/pt2/reader.h"
#include "formats/script/reader.h"
#include "ops/op.h"

namespace taper::formats {

Model read_model(const InputFile& file, Depth depth, jit::ExtraFilesMap& extra_files) {
  const Wanted wanted = depth == Depth::kValues ? Wanted::kCheckpoint : Wanted::kModel;
  if (!Archive::is_zip(file)) reject_foreign_file(file, wanted);
  Archive archive(file);
  const bool is_exported = archive.enter_folder_of("archive_format");
  if (!is_exported && !archive.enter_folder_of("constants.pkl")) {
    reject_foreign_archive(archive, wanted);
  }
  Model model = is_exported ? pt2::read(archive, depth) : script::read(archive, depth);
  std::ranges::copy_if(model.info.unsupported_ops, std::back_inserter(model.info.left_out_ops),
                       is_left_out);
  // By now the reader has freed more memory than this takes.
  if (depth == Depth::kEverything) {
    model.kept.keep_entries(archive);
    model.kept.root_class = model.root.toObject()->type->name;
  }
  for (auto& [name, content] : extra_files) {
    if (archive.contains("extra/" + name)) content = archive.read_text("extra/" + name);
  }
  return model;
}

void refuse_missing_ops(const std::vector<std::string>& names) {
  if (names.empty()) return;
  std::string list;
  for (const std::string& name : names) append_listed(list, name);
  TAPER_CHECK(!std::ranges::all_of(names, is_left_out), "it uses ", names.size(),
              names.size() == 1 ? " op" : " ops", " that this build's op list left out: ", list,
              "; run `taper ops` on all your models, give its output as -DSELECTED_OP_LIST=FILE, "
              "and rebuild taper");
  TAPER_CHECK(list.find("quantize") == std::string::npos,
              "it is quantized, which taper does not support (it uses ", list,
              "); save the model before it is quantized");
  TAPER_CHECK(list.find("MKLDNN") == std::string::npos,
              "it was saved after optimize_for_inference, which leaves out its weights (it uses ",
              list, "); save the model before that call");
  fail("it uses ", names.size(), names.size() == 1 ? " op" : " ops",
       " that this build of taper lacks: ", list,
       "; write the model without them, register them with TORCH_LIBRARY, or export it after "
       "run_decompositions()");
}

}  // namespace taper::formats
