// Cuts Python source into tokens.
#pragma once

#include <string_view>
#include <vector>

#include "taper/ivalue.h"

namespace taper::formats::python {

struct Token {
  enum Kind : uint8_t { kWord, kSymbol, kLiteral, kNewline, kIndent, kDedent, kEnd };

  Kind kind = kEnd;
  std::string_view text;  // of a word or a symbol
  IValue value;
  int line = 0;
};

// The last token is kEnd. The source must outlive them.
std::vector<Token> tokenize(std::string_view source);

}  // namespace taper::formats::python
