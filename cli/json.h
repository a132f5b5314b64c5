// Builds one JSON object, as one line of ASCII whatever its strings hold.
#pragma once

#include <rapidjson/stringbuffer.h>
#include <rapidjson/writer.h>

#include <cmath>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>

#include "text.h"

namespace taper::cli {

class JsonWriter {
 public:
  JsonWriter() {
    writer_.SetMaxDecimalPlaces(6);
    writer_.StartObject();
  }

  template <class T>
  void field(std::string_view key, const T& content) {
    value(key);
    value(content);
  }

  // `fill` writes the object's fields.
  template <class Fill>
  void object(std::string_view key, Fill fill) {
    value(key);
    braces(fill);
  }

  // An array with an object for each item; `fill(item)` writes its fields.
  template <class Items, class Fill>
  void objects(std::string_view key, const Items& items, Fill fill) {
    value(key);
    brackets(items, [&](const auto& item) { braces([&] { fill(item); }); });
  }

  std::string finish() {
    writer_.EndObject();
    return std::string(buffer_.GetString()) + '\n';
  }

 private:
  template <class T>
  void value(const std::optional<T>& content) {
    if (content) {
      value(*content);
    } else {
      writer_.Null();
    }
  }

  template <class T>
  void value(const T& content) {
    if constexpr (std::is_same_v<T, bool>) {
      writer_.Bool(content);
    } else if constexpr (std::is_integral_v<T>) {
      writer_.Int64(static_cast<int64_t>(content));
    } else if constexpr (std::is_floating_point_v<T>) {
      std::isfinite(content) ? writer_.Double(content) : writer_.Null();
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      const std::string text = printable(content);
      writer_.String(text.data(), static_cast<rapidjson::SizeType>(text.size()));
    } else {
      brackets(content, [this](const auto& item) { this->value(item); });
    }
  }

  template <class Fill>
  void braces(Fill fill) {
    writer_.StartObject();
    fill();
    writer_.EndObject();
  }

  template <class Items, class Write>
  void brackets(const Items& items, Write write) {
    writer_.StartArray();
    for (const auto& item : items) write(item);
    writer_.EndArray();
  }

  rapidjson::StringBuffer buffer_;
  rapidjson::Writer<rapidjson::StringBuffer, rapidjson::UTF8<>, rapidjson::ASCII<>> writer_{
      buffer_};
};

}  // namespace taper::cli
