#include "formats/model_writer.h"

#include <algorithm>

#include "core/listing.h"
#include "core/tensor_impl.h"
#include "formats/pickle_writer.h"
#include "program/interpreter.h"

namespace taper::formats {
namespace {

using program::Type;

// By a storage of the file, the one to write in its place.
using StandIns = std::map<const Storage*, StoragePtr>;

// `set_data` gives a weight a storage of its own, from which it must go back to its place.
StandIns gather_replaced_weights(const Model& model) {
  const ivalue::Object& root = *model.root.toObject();
  StandIns stand_ins;
  for (size_t i = 0; i < model.kept.places.size(); ++i) {
    const Tensor& weight = root.elements[i].toTensor();
    const Tensor& place = model.kept.places[i].toTensor();
    const TensorImpl& where = place.impl();
    TAPER_CHECK(weight.sizes() == place.sizes() && weight.scalar_type() == place.scalar_type(),
                "weight ", quoted(root.type->attributes[i]), ": expected ", place,
                ", as it was exported, got ", weight);
    if (weight.is_alias_of(place) && weight.impl().geometry == where.geometry) continue;
    StoragePtr& copy = stand_ins[where.storage.get()];
    if (!copy) copy = transfer(*where.storage, place.device());
    tensor_on(copy, where.dtype, where.geometry).copy_(weight);
  }
  return stand_ins;
}

void write_kept(const KeptFile& kept, const StandIns& stand_ins, bool keeps_bytecode,
                ZipWriter& archive) {
  for (const auto& [header, stored] : *kept.entries) {
    if (keeps_bytecode || !header.name.starts_with("bytecode")) archive.add_stored(header, stored);
  }
  for (const auto& [name, whole] : kept.storages) {
    const StoragePtr& own = whole.toTensor().impl().storage;
    const auto found = stand_ins.find(own.get());
    archive.add(name, found == stand_ins.end() ? *own : *found->second, own->bytes());
  }
  for (const KeptFile& inner : kept.inner) {
    std::string bytes;
    ZipWriter nested([&](const void* data, size_t count) {
      bytes.append(static_cast<const char*>(data), count);
    });
    write_kept(inner, stand_ins, keeps_bytecode, nested);
    nested.finish();
    archive.add(inner.name, bytes);
  }
}

PickledObject describe_loaded(const Model& model, const IValue& object) {
  const ivalue::ObjectType& type = *object.toObject()->type;
  const auto declared = model.attribute_types.find(type.name);
  PickledObject pickled{type.name};
  if (declared != model.attribute_types.end()) pickled.attribute_types = declared->second;
  const program::Function* get_state = model.program.find_method(type, "__getstate__");
  if (get_state != nullptr && model.program.find_method(type, "__setstate__") != nullptr) {
    pickled.state = program::Interpreter().call(*get_state, {object}).front();
    pickled.state_type = get_state->result_type;
  }
  return pickled;
}

std::string python_literal(std::string_view text) {
  std::string literal = "\"";
  for (const unsigned char c : text) {
    const bool is_plain = c >= ' ' && c <= '~' && c != '"' && c != '\\';
    literal += is_plain ? std::string(1, char(c)) : str("\\", c >> 6, c >> 3 & 7, c & 7);
  }
  return literal + '"';
}

std::string python_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) append_listed(list, python_literal(name));
  return str("[", list, "]");
}

// Declares a class for each module that has no code. Modules with the same attributes share one.
class PlainClasses {
 public:
  const std::string& name_of(const IValue& module, int depth = 0) {
    TAPER_CHECK(depth < ivalue::kMostNesting, "a module holds itself");
    const ivalue::Object& object = *module.toObject();
    if (const auto found = names_.find(&object); found != names_.end()) return found->second;
    // In this form a name need not be an identifier.
    std::string source =
        str("class Module(Module):\n  __parameters__ = ", python_list(object.type->parameters),
            "\n  __buffers__ = ", python_list(object.type->buffers), "\n  __annotations__ = []\n");
    for (size_t i = 0; i < object.elements.size(); ++i) {
      const std::string& name = object.type->attributes[i];
      source += str("  __annotations__[", python_literal(name),
                    "] = ", annotation_of(name, object.elements[i], depth), "\n");
    }
    const size_t number = numbers_.try_emplace(std::move(source), numbers_.size()).first->second;
    return names_[&object] = str("__torch__.___torch_mangle_", number, ".Module");
  }

  void write(ZipWriter& archive) const {
    for (const auto& [source, number] : numbers_)
      archive.add(str("code/__torch__/___torch_mangle_", number, ".py"), source);
  }

 private:
  std::string annotation_of(const std::string& name, const IValue& value, int depth) {
    if (value.isModule()) return name_of(value, depth + 1);
    std::string annotation = Type::of(value).annotation();
    TAPER_CHECK(annotation.find("Any") == std::string::npos &&
                    annotation.find("__torch__") == std::string::npos,
                quoted(name),
                ": expected plain values, and lists and dicts that hold one type, got ", annotation,
                "; use a tuple for values of several types");
    return annotation;
  }

  std::map<const ivalue::Object*, std::string> names_;
  std::map<std::string, size_t> numbers_;  // by source
};

void write_without_code(const IValue& module, ZipWriter& archive) {
  PlainClasses classes;
  write_pickle(archive, module,
               [&](const IValue& object) { return PickledObject{classes.name_of(object)}; });
  classes.write(archive);
  archive.add("constants.pkl", "\x80\x02).");  // an empty tuple
  archive.add("version", kArchiveVersion);
}

}  // namespace

void write_model(const Model& model, const IValue& module, const jit::ExtraFilesMap& extra_files,
                 const Sink& sink) {
  ZipWriter archive(sink);
  if (!model.kept.entries) {
    write_without_code(module, archive);
  } else {
    if (!model.exported) {
      write_pickle(archive, module,
                   [&](const IValue& object) { return describe_loaded(model, object); });
    }
    write_kept(model.kept, gather_replaced_weights(model), model.kept.has_bytecode_for(module),
               archive);
  }
  for (const auto& [name, content] : extra_files) archive.add("extra/" + name, content);
  archive.finish();
}

}  // namespace taper::formats
