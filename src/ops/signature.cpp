// Reads the names and defaults in a row's signature.
#include <charconv>
#include <string>

#include "core/check.h"
#include "core/decimal.h"
#include "ops/op.h"

namespace taper {
namespace {

// Splits at the commas that are not inside brackets.
std::vector<std::string_view> split_items(std::string_view text) {
  std::vector<std::string_view> items;
  while (!text.empty()) {
    size_t end = text.find_first_of(",[");
    if (end != std::string_view::npos && text[end] == '[') end = text.find(',', text.find(']'));
    items.push_back(text.substr(0, end));
    text.remove_prefix(std::min(text.find_first_not_of(", ", end), text.size()));
  }
  return items;
}

IValue parse_default(std::string_view text) {
  if (text == "None") return {};
  if (text == "True" || text == "False") return text == "True";
  if (text == "contiguous_format") return MemoryFormat::Contiguous;
  if (text == "long") return kLong;
  const std::string_view inner = text.substr(1, text.size() - 2);
  if (text.front() == '\'' || text.front() == '"') return std::string(inner);
  if (text.front() == '[') {
    std::vector<IValue> list;
    for (const std::string_view item : split_items(inner)) list.push_back(parse_default(item));
    return list;
  }
  TAPER_CHECK(text.find_first_not_of("0123456789.e-") == std::string_view::npos,
              "cannot read the default value ", text);
  if (text.find_first_of(".e") != std::string_view::npos) return parse_decimal(text);
  int64_t number = 0;
  std::from_chars(text.data(), text.data() + text.size(), number);
  return number;
}

}  // namespace

std::vector<Parameter> parameters_of(const Op& op) {
  std::vector<Parameter> parameters;
  bool keyword_only = false;
  const ArgumentType* next_type = op.types.data();
  for (const std::string_view item : split_items(op.signature)) {
    if (item == "*") {
      keyword_only = true;
      continue;
    }
    const ArgumentType type = *next_type++;
    if (type.kind == ArgumentKind::kOptions) {
      for (const auto& [name, kind] : {std::pair{"dtype", ArgumentKind::kDtype},
                                       {"layout", ArgumentKind::kLayout},
                                       {"device", ArgumentKind::kDevice},
                                       {"pin_memory", ArgumentKind::kBool}}) {
        parameters.push_back({name, {kind, true}, IValue(), keyword_only, false});
      }
      continue;
    }
    const size_t equals = item.find('=');
    Parameter& parameter = parameters.emplace_back();
    parameter.name = item.substr(0, item.find_first_of("!="));
    parameter.type = type;
    if (equals != std::string_view::npos) {
      parameter.default_value = parse_default(item.substr(equals + 1));
    }
    parameter.keyword_only = keyword_only;
    parameter.written = item.find('!') != std::string_view::npos;
  }
  return parameters;
}

}  // namespace taper
