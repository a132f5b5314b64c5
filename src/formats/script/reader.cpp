#include "formats/script/reader.h"

#include <algorithm>
#include <charconv>

#include "formats/pickle.h"
#include "formats/script/compiler.h"
#include "formats/script/left_out.h"
#include "ops/op_list.h"
#include "program/interpreter.h"

namespace taper::formats::script {
namespace {

constexpr int64_t kNewestVersion = 10;

int64_t read_version(const Archive& archive) {
  const std::string text =
      archive.read_text(archive.contains(".data/version") ? ".data/version" : "version");
  int64_t version = 0;
  std::from_chars(text.data(), text.data() + text.size(), version);
  TAPER_CHECK(version >= 1 && version <= kNewestVersion, "it has TorchScript version ",
              quoted(text), ", and this taper reads versions 1 to ", kNewestVersion,
              "; use a newer taper");
  return version;
}

class Classes final : public PickleClasses {
 public:
  explicit Classes(const Sources& sources) : sources_(sources) {}

  IValue create(const std::string& name) override {
    // XNNPACK's packed weights. Their ops take the tuple that they were packed from.
    if (name.starts_with("__torch__.torch.classes.xnnpack.")) {
      return std::make_shared<ivalue::Object>(std::make_shared<ivalue::ObjectType>());
    }
    return std::make_shared<ivalue::Object>(class_named(name).type);
  }

  IValue set_state(const IValue& value, const IValue& state) override {
    ivalue::Object& object = *value.toObject();
    if (object.type->name.empty()) return state;
    if (sources_.functions().contains(object.type->name + ".__setstate__")) {
      waiting_.emplace_back(value, state);
      return value;
    }
    TAPER_CHECK(state.isGenericDict(), "it holds an object of the C++ class ",
                quoted(object.type->name));
    for (const auto& entry : state.toGenericDict()) {
      object.elements[object.type->index_of(entry.key().toStringRef())] = entry.value();
    }
    return value;
  }

  IValue enum_member(const std::string& name, const IValue& value) override {
    if (auto member = class_named(name).as_annotation().adopt(value)) return *member;
    fail_damaged("the enum ", quoted(name), " lacks a value");
  }

  // Runs each `__setstate__`, once there is a program. What it sets counts as loaded, not as
  // changed.
  void finish(const program::Program& program) const {
    for (const auto& [value, state] : waiting_) {
      ivalue::Object& object = *value.toObject();
      program::Interpreter().call(*program.find_method(*object.type, "__setstate__"),
                                  {value, state});
      std::ranges::fill(object.changes, ivalue::Changes());
    }
  }

 private:
  const Class& class_named(const std::string& name) const {
    const Class* found = sources_.find_class(name);
    TAPER_CHECK(found != nullptr, "it holds an object of the class ", quoted(name),
                ", and not its source");
    return *found;
  }

  const Sources& sources_;
  std::vector<std::pair<IValue, IValue>> waiting_;
};

// A quantized model's constants cannot be read, so its ops are found in its source alone.
void add_quantized_ops(const python::Expression& expression, std::set<std::string>& names) {
  const std::string name = expression.dotted_name();
  if (name.starts_with("ops.quantized.")) names.insert("quantized::" + printable(expression.text));
  if (name.starts_with("torch.") && name.find("quantize") != std::string::npos)
    names.insert("aten::" + printable(expression.text));
  for (const python::Expression& part : expression.parts) add_quantized_ops(part, names);
}

void add_quantized_ops(const std::vector<python::Statement>& body, std::set<std::string>& names) {
  for (const python::Statement& statement : body) {
    add_quantized_ops(statement.value, names);
    add_quantized_ops(statement.body, names);
    add_quantized_ops(statement.other, names);
  }
}

void refuse_quantized(const Sources& sources) {
  std::set<std::string> names;
  for (const auto& [name, source] : sources.functions())
    add_quantized_ops(source.definition->body, names);
  std::erase_if(names, [](const std::string& name) {
    return name == "aten::is_quantized" || program::Callee::exists(name) || is_left_out(name);
  });
  refuse_missing_ops({names.begin(), names.end()});
}

void describe(Model& model, const Compilation& compilation) {
  ModelInfo& info = model.info;
  for (const auto& [name, methods] : model.program.methods) {
    const auto found = methods.find(model.root.toObject()->type.get());
    if (found == methods.end()) continue;
    info.methods.push_back(name);
    if (name == "forward") static_cast<MethodInfo&>(info) = describe_method(*found->second);
  }
  info.op_counts = compilation.op_counts;
  for (const auto& [name, count] : info.op_counts) {
    if (!program::Callee::exists(name) || is_left_out(name)) info.unsupported_ops.push_back(name);
  }
}

}  // namespace

Model read(const Archive& archive, Depth depth) {
  const int64_t version = read_version(archive);
  const Sources sources(archive);
  refuse_quantized(sources);
  Model model;
  for (const auto& [name, declared] : sources.classes()) {
    model.types.push_back(declared.type);
    for (const python::Expression* annotation : declared.annotations)
      model.attribute_types[name].push_back(sources.type_of(*annotation));
  }

  StorageReader storages(archive, depth);
  Classes classes(sources);
  const IValue constants = read_pickle(archive, "constants", storages, &classes);
  model.kept.storages = storages.whole_tensors();
  Compilation compilation{sources, ivalue::elements_of(constants), version, model.program};
  compile(compilation);
  const auto refuse = [&](const std::set<std::string>& names) {
    if (depth == Depth::kEverything) refuse_missing_ops({names.begin(), names.end()});
  };
  refuse(compilation.missing_ops);
  if (kListsEveryBranch) refuse(compilation.left_out_ops);
  model.root = read_pickle(archive, "data", storages, &classes);
  if (!model.root.isModule()) fail_damaged("it holds no module");
  if (!kListsEveryBranch && must_call_left_out_op(model.program, model.root)) {
    refuse(compilation.left_out_ops);
  }
  if (depth != Depth::kDescription) classes.finish(model.program);

  describe(model, compilation);
  model.info.format = archive.contains("bytecode.pkl") ? "lite" : "torchscript";
  model.info.producer = "PyTorch";
  model.info.weight_bytes = storages.bytes_read();
  return model;
}

MethodInfo describe_method(const program::Function& method) {
  MethodInfo info{.results = {{.type = printable(method.result_type.text())}}};
  for (size_t i = 1; i < method.parameters.size(); ++i) {
    const program::FormalParameter& parameter = method.parameters[i];
    info.inputs.push_back({.name = printable(parameter.name),
                           .type = printable(parameter.type.text()),
                           .default_value = parameter.default_value});
  }
  return info;
}

}  // namespace taper::formats::script
