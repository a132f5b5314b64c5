#include "formats/script/sources.h"

#include <algorithm>

namespace taper::formats::script {
namespace {

using ivalue::ObjectType;
using python::Expression;
using python::Statement;

// A builtin cannot call a program's `__lt__`, so objects are sorted by a program too.
constexpr std::string_view kSorting = R"(
def sort(items, reverse=False):
  for count in range(len(items)):
    item = torch.pop(items, count)
    low, high = 0, count
    while low < high:
      middle = (low + high) // 2
      if items[middle].__lt__(item) if reverse else item.__lt__(items[middle]):
        high = middle
      else:
        low = middle + 1
    torch.insert(items, low, item)
  return items
def sorted(items):
  return taper.sort(torch.list(items))
)";

std::vector<std::string> strings_in(const Expression& list) {
  std::vector<std::string> strings;
  strings.reserve(list.parts.size());
  for (const Expression& part : list.parts) strings.push_back(part.value.toStringRef());
  return strings;
}

// A constant, which has a value beside its type, is written out wherever it is used.
void declare_field(const Statement& field, Class& owner) {
  ObjectType& type = *owner.type;
  const Expression& target = field.target;
  const auto declare = [&](const std::string& name, const Expression& annotation) {
    type.attributes.push_back(name);
    owner.annotations.push_back(&annotation);
  };
  if (field.kind == Statement::kDeclare) declare(target.text, field.annotation);
  if (field.kind != Statement::kAssign) return;
  if (target.text == "__parameters__") type.parameters = strings_in(field.value);
  if (target.text == "__buffers__") type.buffers = strings_in(field.value);
  if (target.text == "__forward_hooks__") type.forward_hooks = strings_in(field.value);
  if (target.text == "__forward_pre_hooks__") type.forward_pre_hooks = strings_in(field.value);
  // `__annotations__["0"] = ...` declares a name that is no identifier.
  if (target.kind == Expression::kSubscript)
    declare(target.parts.back().value.toStringRef(), field.value);
}

IValue enum_member(const std::shared_ptr<ObjectType>& type, const Statement& field) {
  const auto member = std::make_shared<ivalue::Object>(type);
  member->elements = {field.target.text, field.value.value};
  return member;
}

}  // namespace

program::Type Class::as_annotation() const {
  program::Type annotation{type->name};
  for (const auto& [name, member] : members) annotation.members.push_back(member);
  return annotation;
}

Sources::Sources(const Archive& archive) {
  constexpr std::string_view kFolder = "code/";
  constexpr std::string_view kExtension = ".py";
  for (const auto& [path, entry] : archive.entries()) {
    if (!path.starts_with(kFolder) || !path.ends_with(kExtension)) continue;
    std::string module =
        path.substr(kFolder.size(), path.size() - kFolder.size() - kExtension.size());
    std::ranges::replace(module, '/', '.');
    try {
      add_file(module, archive.read_text(path));
    } catch (const Error& error) {
      fail("cannot read its source ", quoted(path), ": ", error.what());
    }
  }
  const auto compares = [](const auto& function) { return function.first.ends_with(".__lt__"); };
  if (std::ranges::any_of(functions_, compares)) add_file("taper", kSorting);
}

void Sources::add_file(const std::string& module, std::string_view source) {
  for (const Statement& definition : files_.emplace_back(python::parse_file(source))) {
    const std::string name = str(module, ".", definition.target.text);
    if (definition.kind == Statement::kFunction) functions_[name] = {&definition};
    if (definition.kind == Statement::kClass) declare_class(name, definition);
  }
}

void Sources::declare_class(const std::string& name, const Statement& definition) {
  const std::string& base = definition.value.text;
  Class& declared = classes_[name] = {};
  declared.type = std::make_shared<ObjectType>(ObjectType{name});
  declared.is_named_tuple = base == "NamedTuple";
  declared.is_interface = base.ends_with("Interface");
  ObjectType& type = *declared.type;
  if (base == "Module" || base == "ModuleInterface") type.kind = ObjectType::kModule;
  if (base == "Enum") type = {name, ObjectType::kEnum, {"name", "value"}};
  for (const Statement& field : definition.body) {
    if (field.kind == Statement::kFunction) {
      functions_[str(name, ".", field.target.text)] = {&field, &type};
    } else if (type.kind == ObjectType::kEnum) {
      declared.members[field.target.text] = enum_member(declared.type, field);
    } else {
      declare_field(field, declared);
    }
  }
}

const Class* Sources::find_class(std::string_view name) const {
  const auto found = classes_.find(name);
  return found == classes_.end() ? nullptr : &found->second;
}

program::Type Sources::type_of(const Expression& annotation) const {
  if (annotation.kind == Expression::kLiteral) return {};
  // `isinstance` takes a tuple of types.
  const bool is_choice = annotation.kind == Expression::kTuple;
  if (!is_choice && annotation.kind != Expression::kSubscript) {
    std::string name = annotation.dotted_name();
    const Class* declared = find_class(name);
    if (declared != nullptr && declared->is_interface) return {.alias = std::move(name)};
    if (declared == nullptr) return {std::move(name)};
    if (!declared->is_named_tuple) return declared->as_annotation();
    program::Type type{.name = "Tuple", .alias = std::move(name)};
    for (const Expression* field : declared->annotations) {
      // A tuple inside a tuple goes unchecked, since a damaged one could hold itself.
      const bool is_plain = field->kind == Expression::kName;
      type.arguments.push_back(is_plain ? program::Type{field->text} : program::Type());
    }
    return type;
  }
  program::Type type{is_choice ? "Union" : annotation.parts[0].dotted_name()};
  for (const Expression& part : ArrayRef<Expression>(annotation.parts).slice(is_choice ? 0 : 1)) {
    if (part.kind != Expression::kTuple) type.arguments.push_back(type_of(part));
  }
  return type;
}

}  // namespace taper::formats::script
