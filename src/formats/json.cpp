// RapidJSON does the parsing. Its own tree is not used: in release 1.1.0 the accessors assert, and
// the exact conversion of a number can read out of bounds.
#include "formats/json.h"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <charconv>
#include <limits>

#include "core/decimal.h"
#include "formats/file.h"

namespace taper::formats {

// RapidJSON's handler, and so in its spelling.
// NOLINTBEGIN(readability-identifier-naming)
class JsonTreeBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonTreeBuilder> {
 public:
  explicit JsonTreeBuilder(std::string_view name) : key_(name) {}

  bool Null() { return add(Kind::kNull, "null"); }
  bool Bool(bool value) { return add(Kind::kBool, value ? "true" : "false"); }
  bool RawNumber(const char* text, size_t size, bool /*copy*/) {
    return add(Kind::kNumber, {text, size});
  }
  bool String(const char* text, size_t size, bool /*copy*/) {
    return add(Kind::kString, {text, size});
  }
  bool Key(const char* text, size_t size, bool /*copy*/) {
    key_ = {text, size};
    return true;
  }
  bool StartObject() { return open(Kind::kObject, "an object"); }
  bool StartArray() { return open(Kind::kArray, "an array"); }
  bool EndObject(size_t count) { return close(count); }
  bool EndArray(size_t count) { return close(count); }

  Json take_root() { return std::move(values_.front()); }

 private:
  using Kind = Json::Kind;

  // Bounds the recursion of the parser, and of everything that walks the tree.
  static constexpr int kDeepest = 200;

  bool add(Kind kind, std::string_view text) {
    Json& value = values_.emplace_back();
    value.kind_ = kind;
    value.key_ = key_;
    value.text_ = text;
    return true;
  }

  bool open(Kind kind, std::string_view description) {
    return ++depth_ <= kDeepest && add(kind, description);
  }

  bool close(size_t count) {
    const auto first = values_.end() - static_cast<ptrdiff_t>(count);
    Json& parent = first[-1];
    parent.children_.assign(std::move_iterator(first), std::move_iterator(values_.end()));
    key_ = parent.key_;
    values_.erase(first, values_.end());
    --depth_;
    return true;
  }

  std::vector<Json> values_;  // each open container, followed by its children so far
  std::string_view key_;
  int depth_ = 0;
};
// NOLINTEND(readability-identifier-naming)

JsonDocument::JsonDocument(std::string text, std::string_view name) : text_(std::move(text)) {
  constexpr unsigned kFlags = rapidjson::kParseInsituFlag | rapidjson::kParseNumbersAsStringsFlag |
                              rapidjson::kParseNanAndInfFlag;
  JsonTreeBuilder builder(name);
  rapidjson::InsituStringStream stream(text_.data());
  const rapidjson::ParseResult result = rapidjson::Reader().Parse<kFlags>(stream, builder);
  if (result.Code() == rapidjson::kParseErrorTermination) fail_damaged(name, " nests too deeply");
  if (result.IsError()) {
    fail_damaged(name, " is not JSON at byte ", result.Offset(), ": ",
                 rapidjson::GetParseError_En(result.Code()));
  }
  root_ = builder.take_root();
}

void Json::expect(bool matches, const char* expected) const {
  if (matches) return;
  fail_damaged(quoted(key_), ": expected ", expected, ", got ",
               is_string() ? quoted(text_) : std::string(text_.substr(0, 40)));
}

bool Json::boolean() const {
  expect(kind_ == Kind::kBool, "true or false");
  return text_ == "true";
}

int64_t Json::integer() const {
  int64_t number = 0;
  const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), number);
  const bool is_whole = error == std::errc() && end == text_.data() + text_.size();
  expect(kind_ == Kind::kNumber && is_whole, "a 64-bit integer");
  return number;
}

double Json::real() const {
  using Limits = std::numeric_limits<double>;
  if (text_ == "NaN") return Limits::quiet_NaN();
  if (text_ == "Infinity") return Limits::infinity();
  if (text_ == "-Infinity") return -Limits::infinity();
  expect(kind_ == Kind::kNumber && text_.find_first_of("IN") == std::string_view::npos, "a number");
  return parse_decimal(text_);
}

std::string_view Json::string() const {
  expect(is_string(), "a string");
  return text_;
}

std::span<const Json> Json::elements() const {
  expect(kind_ == Kind::kArray, "an array");
  return children_;
}

std::span<const Json> Json::members() const {
  expect(kind_ == Kind::kObject, "an object");
  return children_;
}

const Json* Json::find(std::string_view key) const {
  const std::span<const Json> all = members();
  const auto member = std::ranges::find(all, key, &Json::key_);
  return member == all.end() || member->is_null() ? nullptr : &*member;
}

const Json& Json::operator[](std::string_view key) const {
  const Json* member = find(key);
  if (member == nullptr) fail_damaged(quoted(key_), " has no ", quoted(key));
  return *member;
}

const Json& Json::only_member() const {
  if (members().size() != 1) {
    fail_damaged(quoted(key_), ": expected one member, got ", children_.size());
  }
  return children_.front();
}

}  // namespace taper::formats
