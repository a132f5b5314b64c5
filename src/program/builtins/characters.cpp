// The methods of strings that look at each character: its case, its class, and padding. As in
// TorchScript, only ASCII has letters and digits, whatever the locale.
#include <algorithm>

#include "program/builtins/builtins.h"

namespace taper::program {
namespace {

using A = Arguments;
using S = const std::string&;

// Far above any real width, and low enough to refuse a damaged one before memory runs out.
constexpr int64_t kMostWidth = int64_t{1} << 28;

bool is_lower(char c) { return c >= 'a' && c <= 'z'; }
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_letter(char c) { return is_lower(c) || is_upper(c); }
bool is_digit(char c) { return c >= '0' && c <= '9'; }
bool is_letter_or_digit(char c) { return is_letter(c) || is_digit(c); }
bool is_space(char c) { return c == ' ' || (c >= '\t' && c <= '\r'); }
bool is_printable(char c) { return c >= ' ' && c <= '~'; }

// Whether the letter at that place is to be a capital.
using CaseRule = bool (*)(S, size_t);

bool never(S /*text*/, size_t /*at*/) { return false; }
bool always(S /*text*/, size_t /*at*/) { return true; }
bool if_first(S /*text*/, size_t at) { return at == 0; }
bool if_first_in_word(S text, size_t at) { return at == 0 || !is_letter(text[at - 1]); }
bool if_lower(S text, size_t at) { return is_lower(text[at]); }

std::string with_case(S text, CaseRule is_capital) {
  std::string changed = text;
  for (size_t i = 0; i < text.size(); ++i) {
    if (is_letter(text[i]) && is_upper(text[i]) != is_capital(text, i)) changed[i] ^= 'a' ^ 'A';
  }
  return changed;
}

template <CaseRule Rule>
Outcome recase(A a) {
  return with_case(a[0].toStringRef(), Rule);
}

template <CaseRule Rule>
Outcome has_case(A a) {
  S text = a[0].toStringRef();
  return std::ranges::any_of(text, is_letter) && text == with_case(text, Rule);
}

template <bool (*IsInClass)(char)>
Outcome consists_of(A a) {
  S text = a[0].toStringRef();
  return !text.empty() && std::ranges::all_of(text, IsInClass);
}

// Unlike in Python, an underscore is not allowed.
Outcome is_identifier(A a) {
  return consists_of<is_letter_or_digit>(a)->toBool() && !is_digit(a[0].toStringRef()[0]);
}

int64_t width_in(const IValue& width) {
  TAPER_CHECK(width.toInt() <= kMostWidth, "a string cannot be ", width.toInt(), " wide");
  return width.toInt();
}

enum class Align : uint8_t { kLeft, kCenter, kRight };

template <Align Where, char Fill = ' '>
Outcome pad(A a) {
  S text = a[0].toStringRef();
  const int64_t width = std::max<int64_t>(width_in(a[1]), std::ssize(text));
  const std::string fill = a.size() > 2 ? a[2].toStringRef() : std::string{Fill};
  TAPER_CHECK(fill.size() == 1, "expected one character to fill with, got ", fill.size());
  const int64_t room = width - std::ssize(text);
  const int64_t before =
      Where == Align::kCenter ? (room + width % 2) / 2 : room * int64_t{Where == Align::kRight};
  return std::string(before, fill[0]) + text + std::string(room - before, fill[0]);
}

// Unlike in Python, a new line does not start the columns again.
Outcome expand_tabs(A a) {
  const int64_t stop = a.size() > 1 ? width_in(a[1]) : 8;
  TAPER_CHECK(stop > 0, "expected a positive size of tabs, got ", stop);
  std::string expanded;
  for (const char c : a[0].toStringRef()) {
    expanded.append(c == '\t' ? stop - expanded.size() % stop : 1, c == '\t' ? ' ' : c);
  }
  return expanded;
}

constexpr BuiltinRow kRows[]{
    {"aten::lower", 1, 1, recase<never>},
    {"aten::upper", 1, 1, recase<always>},
    {"aten::capitalize", 1, 1, recase<if_first>},
    {"aten::title", 1, 1, recase<if_first_in_word>},
    {"aten::swapcase", 1, 1, recase<if_lower>},
    {"aten::islower", 1, 1, has_case<never>},
    {"aten::isupper", 1, 1, has_case<always>},
    {"aten::istitle", 1, 1, has_case<if_first_in_word>},
    {"aten::isalpha", 1, 1, consists_of<is_letter>},
    {"aten::isalnum", 1, 1, consists_of<is_letter_or_digit>},
    {"aten::isdigit", 1, 1, consists_of<is_digit>},
    {"aten::isdecimal", 1, 1, consists_of<is_digit>},
    {"aten::isnumeric", 1, 1, consists_of<is_digit>},
    {"aten::isspace", 1, 1, consists_of<is_space>},
    {"aten::isprintable", 1, 1,
     [](A a) -> Outcome { return std::ranges::all_of(a[0].toStringRef(), is_printable); }},
    {"aten::isidentifier", 1, 1, is_identifier},
    {"aten::ljust", 2, 3, pad<Align::kLeft>},
    {"aten::center", 2, 3, pad<Align::kCenter>},
    {"aten::rjust", 2, 3, pad<Align::kRight>},
    {"aten::zfill", 2, 2, pad<Align::kRight, '0'>},
    {"aten::expandtabs", 1, 2, expand_tabs},
};

}  // namespace

std::span<const BuiltinRow> character_builtins() { return built<kRows>(); }

}  // namespace taper::program
