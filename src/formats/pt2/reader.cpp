#include "formats/pt2/reader.h"

#include "formats/foreign.h"
#include "formats/pt2/graph.h"
#include "formats/pt2/interface.h"
#include "formats/pt2/targets.h"
#include "formats/pt2/weights.h"

namespace taper::formats::pt2 {
namespace {

// Minor versions only add to the schema.
constexpr int64_t kSchemaMajor = 8;

// torch.export.save calls its program "model", and package_pt2 takes any names.
std::string find_model_name(const Archive& archive) {
  constexpr std::string_view kFolder = "models/";
  constexpr std::string_view kExtension = ".json";
  if (archive.contains("models/model.json")) return "model";
  std::vector<std::string> names;
  for (const auto& [path, entry] : archive.entries()) {
    if (!path.starts_with(kFolder) || !path.ends_with(kExtension)) continue;
    names.push_back(path.substr(kFolder.size(), path.size() - kFolder.size() - kExtension.size()));
  }
  if (names.empty()) reject_foreign_archive(archive, Wanted::kModel);
  TAPER_CHECK(names.size() == 1, "it is a package of ", names.size(),
              " programs; save the one to run with torch.export.save");
  return names.front();
}

void check_archive_version(const Archive& archive) {
  const std::string format = archive.read_text("archive_format");
  const std::string version = archive.read_text("archive_version");
  TAPER_CHECK(format == "pt2" && version == "0",
              "expected version \"0\" of the archive format \"pt2\", got version ", quoted(version),
              " of ", quoted(format), "; use a newer taper, or save the model with PyTorch 2.13");
}

void check_schema_version(const Json& version) {
  TAPER_CHECK(version["major"].integer() == kSchemaMajor, "it has export schema version ",
              version["major"].integer(), ".", version["minor"].integer(),
              ", and this taper reads version ", kSchemaMajor,
              "; export the model with PyTorch 2.13, or use a taper that matches your PyTorch");
}

// One module, whose attributes are the weights in use, under their dotted names.
void add_root(const Weights& weights, Model& model) {
  const auto type = std::make_shared<ivalue::ObjectType>(
      ivalue::ObjectType{"an exported model", ivalue::ObjectType::kModule});
  std::vector<IValue> values;
  for (const Weights::Used& weight : weights.used()) {
    type->attributes.push_back(weight.name);
    if (weight.kind == "parameter") type->parameters.push_back(weight.name);
    if (weight.kind == "buffer") type->buffers.push_back(weight.name);
    values.emplace_back(weight.tensor);
  }
  model.root = ivalue::with_parts(std::make_shared<ivalue::Object>(type), std::move(values));
  model.program.methods["forward"][type.get()] = &model.program.functions["forward"];
  model.types.push_back(type);
}

}  // namespace

Model read(const Archive& archive, Depth depth) {
  const std::string name = find_model_name(archive);
  check_archive_version(archive);
  const JsonDocument document(archive.read_text(str("models/", name, ".json")), "the program");
  const Json& root = document.root();
  check_schema_version(root["schema_version"]);
  Weights weights(archive, name);

  const Json& graph_module = root["graph_module"];
  Model model = read_interface(graph_module);
  model.info.format = "pt2";
  const Json* version = root.find("torch_version");
  model.info.producer = version ? str("PyTorch ", printable(version->string())) : "PyTorch";
  model.info.methods = {"forward"};
  model.info.weight_bytes = weights.total_bytes();
  model.info.op_counts = count_ops(graph_module);
  for (const auto& [op, count] : model.info.op_counts) {
    if (!is_supported(op)) model.info.unsupported_ops.push_back(op);
  }
  if (depth == Depth::kDescription) return model;

  refuse_missing_ops(model.info.unsupported_ops);
  model.program.functions["forward"] = translate_program(root, model, weights);
  add_root(weights, model);
  model.kept = weights.kept();
  return model;
}

}  // namespace taper::formats::pt2
