// The ops that users register.
#include "taper/library.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "core/check.h"
#include "core/listing.h"
#include "ops/op.h"

namespace taper {
namespace {

// Its arguments are checked as they are converted.
struct RegisteredOp {
  std::string signature;
  std::vector<ArgumentType> types;
  std::function<IValue(const IValue*)> closure;
  size_t closure_parameters = 0;
  bool has_schema = false;
  Op op;
};

constinit std::mutex registry_mutex;

std::map<std::string, RegisteredOp, std::less<>>& registry() {
  static std::map<std::string, RegisteredOp, std::less<>> ops;
  return ops;
}

// From "Tensor(a!) x, *, int[] by=[1, 2]) -> ..." to the items of a row: "x!", "*" and "by=[1, 2]".
std::vector<std::string> read_parameters(std::string_view text) {
  std::vector<std::string> items;
  size_t start = 0;
  for (size_t at = 0, depth = 1; at < text.size() && depth > 0; ++at) {
    if (text[at] == '(' || text[at] == '[') ++depth;
    if (text[at] == ')' || text[at] == ']') --depth;
    if (depth > 0 && (depth > 1 || text[at] != ',')) continue;
    const std::string_view item = text.substr(start, at - start);
    start = at + 1;
    std::string_view declared = item.substr(0, item.find('='));
    std::string_view fallback = item.substr(declared.size());
    declared = declared.substr(0, declared.find_last_not_of(' ') + 1);
    if (declared.empty()) continue;
    if (!fallback.empty()) fallback.remove_prefix(fallback.find_first_not_of("= "));
    items.push_back(str(declared.substr(declared.rfind(' ') + 1),
                        declared.find('!') != std::string_view::npos ? "!" : "",
                        fallback.empty() ? "" : "=", fallback));
  }
  return items;
}

void set_parameters(RegisteredOp& entry, const std::vector<std::string>& items) {
  entry.signature.clear();
  for (const std::string& item : items) append_listed(entry.signature, item);
  entry.types.assign(items.size() - std::ranges::count(items, "*"), {ArgumentKind::kAny});
  entry.op.signature = entry.signature;
  entry.op.types = entry.types;
}

// The registry must be locked.
RegisteredOp& declare(const std::string& name_space, std::string_view schema) {
  const size_t open = schema.find('(');
  std::string name(schema.substr(0, open));
  if (name.find("::") == std::string::npos) name = str(name_space, "::", name);
  auto& [key, entry] = *registry().try_emplace(name).first;
  entry.op.name = key;
  if (open != std::string_view::npos) {
    set_parameters(entry, read_parameters(schema.substr(open + 1)));
    entry.has_schema = true;
  }
  return entry;
}

}  // namespace

Library::Library(std::string name_space, std::string_view key)
    : namespace_(std::move(name_space)),
      runs_on_cpu_(key == "CPU" || key == "CatchAll" || key.starts_with("Composite")) {}

Library& Library::def(const std::string& schema) {
  const std::lock_guard lock(registry_mutex);
  declare(namespace_, schema);
  return *this;
}

Library& Library::add(const std::string& schema, size_t parameters,
                      std::function<IValue(const IValue*)> boxed) {
  if (!runs_on_cpu_) return *this;
  const std::lock_guard lock(registry_mutex);
  RegisteredOp& entry = declare(namespace_, schema);
  entry.closure = std::move(boxed);
  entry.closure_parameters = parameters;
  entry.op.closure = &entry.closure;
  if (!entry.has_schema) {
    std::vector<std::string> names(parameters);
    for (size_t i = 0; i < parameters; ++i) names[i] = str("_", i);
    set_parameters(entry, names);
  }
  return *this;
}

// A mismatch is reported here, since an exception during registration would end the process.
std::vector<const Op*> registered_overloads(std::string_view name) {
  const std::lock_guard lock(registry_mutex);
  std::vector<const Op*> overloads;
  for (const auto& [key, entry] : registry()) {
    if (key.substr(0, key.find('.')) != name || !entry.closure) continue;
    TAPER_CHECK(entry.closure_parameters == entry.types.size(), "the schema of ", key, " has ",
                entry.types.size(), " parameters, and its function has ", entry.closure_parameters);
    overloads.push_back(&entry.op);
  }
  return overloads;
}

std::vector<std::string> op_names() {
  std::vector<std::string> names;
  for (const Op* op : all_ops()) names.emplace_back(op->name);
  return names;
}

}  // namespace taper
