// JSON documents. Every accessor throws where the document is not what its caller expects.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace taper::formats {

// A value inside a JsonDocument, which must outlive it.
class Json {
 public:
  // The name of the member that this value is, or is an element of.
  std::string_view key() const { return key_; }

  bool is_null() const { return kind_ == Kind::kNull; }
  bool is_number() const { return kind_ == Kind::kNumber; }
  bool is_string() const { return kind_ == Kind::kString; }

  bool boolean() const;
  int64_t integer() const;
  // Also takes NaN, Infinity and -Infinity, bare or in quotes.
  double real() const;
  std::string_view string() const;
  std::span<const Json> elements() const;
  std::span<const Json> members() const;

  // Null for a member that is absent or null. These two search, so index a large object instead.
  const Json* find(std::string_view key) const;
  const Json& operator[](std::string_view key) const;

  // The member of an object that stands for a union: its key tells the alternative.
  const Json& only_member() const;

 private:
  friend class JsonTreeBuilder;

  enum class Kind : uint8_t { kNull, kBool, kNumber, kString, kArray, kObject };

  void expect(bool matches, const char* expected) const;

  Kind kind_ = Kind::kNull;
  std::string_view key_;
  std::string_view text_;
  std::vector<Json> children_;
};

class JsonDocument {
 public:
  // `name` is for messages, and must outlive the document.
  JsonDocument(std::string text, std::string_view name);
  JsonDocument(const JsonDocument&) = delete;
  JsonDocument& operator=(const JsonDocument&) = delete;

  const Json& root() const { return root_; }

 private:
  std::string text_;
  Json root_;
};

}  // namespace taper::formats
