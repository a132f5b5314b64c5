// Searching, splitting and joining Python's strings. As in TorchScript, they are bytes.
#include <algorithm>

#include "program/builtins/builtins.h"

namespace taper::program {
namespace {

using A = Arguments;
using S = const std::string&;

// TorchScript has its own set of characters for each purpose.
constexpr const char* kStripped = " \t\n\f\v";
constexpr const char* kSpaces = " \t\n\r\f\v\x1c\x1d\x1e";
constexpr const char* kLineEnds = "\n\r\f\v\x1c\x1d\x1e";
constexpr size_t kNowhere = std::string::npos;

// Declines unless the first argument is a string.
template <IValue (*Function)(S, A)>
Outcome on_string(A a) {
  return a[0].isString() ? Outcome(Function(a[0].toStringRef(), a)) : std::nullopt;
}

IValue length(S text, A /*arguments*/) { return std::ssize(text); }
IValue get(S text, A a) { return text.substr(wrap_index(a[1], text.size()), 1); }
IValue add(S text, A a) { return text + a[1].toStringRef(); }

// What a search with the arguments (text, wanted, start, end) looks at.
struct Window {
  int64_t start;
  std::string text;
};

// Unlike in Python, an end of -1 is the end of the text.
Window window_of(S text, A a) {
  const int64_t size = std::ssize(text);
  const int64_t from = a.size() > 2 ? a[2].toInt() : 0;
  const int64_t to = a.size() > 3 ? a[3].toInt() : -1;
  const int64_t start = std::clamp<int64_t>(from < 0 ? size + from : from, 0, size);
  const int64_t end = std::clamp(to < 0 ? size + to + 1 : to, start, size);
  return {start, text.substr(start, end - start)};
}

IValue starts_with(S text, A a) { return window_of(text, a).text.starts_with(a[1].toStringRef()); }
IValue ends_with(S text, A a) { return window_of(text, a).text.ends_with(a[1].toStringRef()); }

template <bool Last>
IValue find(S text, A a) {
  const auto [start, part] = window_of(text, a);
  const size_t at = Last ? part.rfind(a[1].toStringRef()) : part.find(a[1].toStringRef());
  return at == kNowhere ? -1 : start + static_cast<int64_t>(at);
}

template <bool Last>
IValue position(S text, A a) {
  IValue at = find<Last>(text, a);
  TAPER_CHECK(at.toInt() >= 0, "\"", a[1].toStringRef(), "\" is not in the string");
  return at;
}

IValue slice(S text, A a) {
  std::string taken;
  for (const size_t index : slice_positions(a, text.size())) taken += text[index];
  return taken;
}

IValue characters(S text, A /*arguments*/) {
  std::vector<IValue> list;
  for (const char c : text) list.emplace_back(std::string(1, c));
  return list;
}

IValue code_of(S text, A /*arguments*/) {
  TAPER_CHECK(text.size() == 1, "expected one character, got ", text.size());
  return int64_t{static_cast<uint8_t>(text[0])};
}

template <bool Left, bool Right>
IValue strip(S text, A a) {
  const std::string unwanted = a.size() > 1 ? a[1].toStringRef() : kStripped;
  const size_t end = Right ? text.find_last_not_of(unwanted) + 1 : text.size();
  const size_t start = std::min(Left ? text.find_first_not_of(unwanted) : 0, end);
  return text.substr(start, end - start);
}

IValue join(S separator, A a) {
  std::string joined;
  const A parts = a[1].toListRef();
  for (const IValue& part : parts)
    joined += (&part == parts.begin() ? "" : separator) + part.toStringRef();
  return joined;
}

// With no separator, runs of white space separate, and TorchScript heeds no limit.
IValue split(S text, A a) {
  const bool on_spaces = a.size() < 2 || a[1].isNone();
  const std::string separator = on_spaces ? " " : a[1].toStringRef();
  TAPER_CHECK(!separator.empty(), "expected a separator, got an empty string");
  const int64_t most = a.size() > 2 && !on_spaces ? a[2].toInt() : -1;
  std::vector<IValue> parts;
  for (size_t start = 0; start <= text.size();) {
    if (on_spaces) start = text.find_first_not_of(kSpaces, start);
    if (start == kNowhere) break;
    size_t end = on_spaces ? text.find_first_of(kSpaces, start) : text.find(separator, start);
    if (end == kNowhere || std::ssize(parts) == most) end = text.size();
    parts.emplace_back(text.substr(start, end - start));
    start = end + separator.size();
  }
  return parts;
}

IValue replace(S text, A a) {
  const IValue parts = split(text, {text, a[1], a.size() > 3 ? a[3] : IValue(-1)});
  return join(a[2].toStringRef(), {a[2], parts});
}

IValue count(S text, A a) {
  return std::ssize(split(window_of(text, a).text, {a[0], a[1]}).toListRef()) - 1;
}

// It splits the reversed text, since the count of splits starts at the end.
IValue split_from_end(S text, A a) {
  const auto reversed = [](S part) { return std::string(part.rbegin(), part.rend()); };
  const IValue parts = split(
      reversed(text),
      {a[0], reversed(a.size() > 1 ? a[1].toStringRef() : " "), a.size() > 2 ? a[2] : IValue(-1)});
  std::vector<IValue> result;
  for (const IValue& part : parts.toListRef()) result.emplace_back(reversed(part.toStringRef()));
  std::ranges::reverse(result);
  return result;
}

// Unlike in Python, "\r\n" is two ends, and each end that is kept is an element of its own.
IValue split_lines(S text, A a) {
  std::vector<IValue> lines;
  for (size_t start = 0; start < text.size();) {
    const size_t end = std::min(text.find_first_of(kLineEnds, start), text.size());
    lines.emplace_back(text.substr(start, end - start));
    if (end < text.size() && a.size() > 1 && a[1].toBool()) lines.emplace_back(text.substr(end, 1));
    start = end + 1;
  }
  return lines;
}

template <bool Last>
IValue partition(S text, A a) {
  const int64_t at = find<Last>(text, a).toInt();
  if (at < 0) return std::tuple(Last ? "" : text, "", Last ? text : "");
  return std::tuple(text.substr(0, at), a[1], text.substr(at + a[1].toStringRef().size()));
}

constexpr BuiltinRow kRows[]{
    {"aten::len", 1, 1, on_string<length>},
    {"aten::__getitem__", 2, 2, on_string<get>},
    {"aten::slice", 1, 4, on_string<slice>},
    {"aten::add", 2, 2, on_string<add>},
    {"aten::list", 1, 1, on_string<characters>},
    {"aten::ord", 1, 1, on_string<code_of>},
    {"aten::startswith", 2, 4, on_string<starts_with>},
    {"aten::endswith", 2, 4, on_string<ends_with>},
    {"aten::find", 2, 4, on_string<find<false>>},
    {"aten::rfind", 2, 4, on_string<find<true>>},
    {"aten::index", 2, 4, on_string<position<false>>},
    {"aten::rindex", 2, 4, on_string<position<true>>},
    {"aten::count", 2, 4, on_string<count>},
    {"aten::strip", 1, 2, on_string<strip<true, true>>},
    {"aten::lstrip", 1, 2, on_string<strip<true, false>>},
    {"aten::rstrip", 1, 2, on_string<strip<false, true>>},
    {"aten::join", 2, 2, on_string<join>},
    {"aten::split", 1, 3, on_string<split>},
    {"aten::rsplit", 1, 3, on_string<split_from_end>},
    {"aten::splitlines", 1, 2, on_string<split_lines>},
    {"aten::partition", 2, 2, on_string<partition<false>>},
    {"aten::rpartition", 2, 2, on_string<partition<true>>},
    {"aten::replace", 3, 4, on_string<replace>},
};

}  // namespace

std::span<const BuiltinRow> string_builtins() { return built<kRows>(); }

}  // namespace taper::program
