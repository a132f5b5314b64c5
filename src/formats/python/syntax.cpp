#include "formats/python/syntax.h"

#include <algorithm>

#include "formats/file.h"
#include "formats/python/tokens.h"

namespace taper::formats::python {
namespace {

// Deeper source is refused, since whatever walks the tree could overflow the stack.
constexpr int kMostDepth = 300;

constexpr int kNotLevel = 3;
constexpr int kSignLevel = 11;

// How tightly a binary operator binds, or 0 for any other text.
int level_of(std::string_view text) {
  constexpr std::pair<std::string_view, int> kLevels[]{
      {"or", 1}, {"and", 2}, {"==", 4}, {"!=", 4}, {"<", 4},   {"<=", 4}, {">", 4},
      {">=", 4}, {"is", 4},  {"|", 5},  {"^", 6},  {"&", 7},   {"<<", 8}, {">>", 8},
      {"+", 9},  {"-", 9},   {"*", 10}, {"/", 10}, {"//", 10}, {"%", 10}, {"**", 12}};
  for (const auto& [name, level] : kLevels) {
    if (name == text) return level;
  }
  return 0;
}

template <class... Parts>
Expression node(Expression::Kind kind, std::string_view text, Parts&&... parts) {
  Expression expression{kind, std::string(text)};
  (expression.parts.push_back(std::forward<Parts>(parts)), ...);
  return expression;
}

class Parser {
 public:
  explicit Parser(std::string_view source) : tokens_(tokenize(source)) {}

  std::vector<Statement> file() { return statements_until(Token::kEnd); }

  Expression lone_expression() {
    Expression whole = expression();
    expect(Token::kNewline);
    return whole;
  }

 private:
  // Counts towards kMostDepth until its scope ends.
  class Deeper {
   public:
    explicit Deeper(Parser& parser) : parser_(parser), before_(parser.depth_) { again(); }
    ~Deeper() { parser_.depth_ = before_; }
    Deeper(const Deeper&) = delete;
    Deeper& operator=(const Deeper&) = delete;

    void again() {
      TAPER_CHECK(++parser_.depth_ < kMostDepth, "line ", parser_.peek().line,
                  " is nested more than ", kMostDepth, " deep");
    }

   private:
    Parser& parser_;
    int before_;
  };

  const Token& peek(size_t ahead = 0) const {
    return tokens_[std::min(next_ + ahead, tokens_.size() - 1)];
  }

  bool accept(std::string_view text) {
    const bool matches = peek().text == text;
    next_ += size_t{matches};
    return matches;
  }

  [[noreturn]] void fail_here() const {
    fail("line ", peek().line, ": did not expect ", quoted(peek().text));
  }

  void expect(std::string_view text) {
    if (!accept(text)) fail_here();
  }

  const Token& expect(Token::Kind kind) {
    if (peek().kind != kind) fail_here();
    return tokens_[next_++];
  }

  Expression name() { return node(Expression::kName, expect(Token::kWord).text); }

  // Up to and including `closer`. True if there was a comma.
  bool items_until(std::string_view closer, Expression& whole) {
    bool has_comma = false;
    while (!accept(closer)) {
      if (peek(1).text == "=") {
        const std::string_view keyword = expect(Token::kWord).text;
        expect("=");
        whole.parts.push_back(node(Expression::kKeyword, keyword, expression()));
      } else {
        whole.parts.push_back(expression());
      }
      if (whole.kind == Expression::kDict) {
        expect(":");
        whole.parts.push_back(expression());
      }
      if (peek().text == closer) continue;
      expect(",");
      has_comma = true;
    }
    return has_comma;
  }

  Expression atom() {
    if (peek().kind == Token::kLiteral) return {.value = expect(Token::kLiteral).value};
    if (accept("None")) return {};
    if (accept("True")) return {.value = true};
    if (accept("False")) return {.value = false};
    Expression whole{Expression::kTuple};
    if (accept("(")) {
      if (!items_until(")", whole) && whole.parts.size() == 1) return std::move(whole.parts[0]);
    } else if (accept("[")) {
      whole.kind = Expression::kList;
      items_until("]", whole);
    } else if (accept("{")) {
      whole.kind = Expression::kDict;
      items_until("}", whole);
    } else {
      return name();
    }
    return whole;
  }

  Expression primary() {
    Expression value = atom();
    for (Deeper deeper(*this);; deeper.again()) {
      if (accept(".")) {
        value = node(Expression::kAttribute, expect(Token::kWord).text, std::move(value));
      } else if (accept("(")) {
        value = node(Expression::kCall, "", std::move(value));
        items_until(")", value);
      } else if (accept("[")) {
        value = node(Expression::kSubscript, "", std::move(value));
        items_until("]", value);
      } else {
        return value;
      }
    }
  }

  Expression unary() {
    if (accept("not")) return node(Expression::kOperator, "not", binary(kNotLevel));
    if (!accept("-")) return primary();
    Expression operand = binary(kSignLevel);
    if (operand.value.isInt()) return {.value = -static_cast<uint64_t>(operand.value.toInt())};
    if (operand.value.isDouble()) return {.value = -operand.value.toDouble()};
    return node(Expression::kOperator, "-", std::move(operand));
  }

  // Takes the operators that bind more tightly than `least`.
  Expression binary(int least) {
    Deeper deeper(*this);
    Expression left = unary();
    for (int level = 0; (level = level_of(peek().text)) > least; deeper.again()) {
      std::string_view text = tokens_[next_++].text;
      if (text == "is" && accept("not")) text = "is not";
      left = node(Expression::kOperator, text, std::move(left),
                  binary(text == "**" ? kSignLevel : level));
    }
    return left;
  }

  Expression expression() {
    const Deeper deeper(*this);
    Expression value = binary(0);
    if (!accept("if")) return value;
    Expression condition = binary(0);
    expect("else");
    return node(Expression::kOperator, "if", std::move(value), std::move(condition), expression());
  }

  // One expression, or a tuple of several with no brackets.
  Expression expressions() {
    Expression first = expression();
    if (peek().text != ",") return first;
    Expression tuple = node(Expression::kTuple, "", std::move(first));
    while (accept(",") && peek().text != "=" && peek().kind != Token::kNewline)
      tuple.parts.push_back(expression());
    return tuple;
  }

  std::vector<Statement> statements_until(Token::Kind end) {
    std::vector<Statement> statements;
    while (peek().kind != end) statements.push_back(statement());
    ++next_;
    return statements;
  }

  std::vector<Statement> suite() {
    const Deeper deeper(*this);
    expect(":");
    expect(Token::kNewline);
    expect(Token::kIndent);
    return statements_until(Token::kDedent);
  }

  void read_signature(Statement& function) {
    function.target = name();
    expect("(");
    while (!accept(")")) {
      if (!accept("*")) {
        Statement& parameter =
            function.other.emplace_back(Statement{Statement::kDeclare, peek().line, name()});
        if (accept(":")) parameter.annotation = expression();
        if (accept("=")) {
          parameter.kind = Statement::kAssign;
          parameter.value = expression();
        }
      }
      if (peek().text != ")") expect(",");
    }
    if (accept("->")) function.annotation = expression();
  }

  // False if no compound statement starts here.
  bool read_header(Statement& header) {
    if (accept("def")) {
      header.kind = Statement::kFunction;
      read_signature(header);
    } else if (accept("class")) {
      header.kind = Statement::kClass;
      header.target = name();
      if (peek().text == "(") header.value = atom();
    } else if (accept("for")) {
      header.kind = Statement::kFor;
      header.target = name();
      expect("in");
      header.value = expression();
    } else if (accept("with")) {
      header.kind = Statement::kWith;
      header.value = expression();
      if (accept("as")) header.target = name();
    } else if (peek().text == "if" || peek().text == "while") {
      header.kind = expect(Token::kWord).text == "if" ? Statement::kIf : Statement::kWhile;
      header.value = expression();
    } else {
      return false;
    }
    return true;
  }

  Statement statement() {
    Statement result{.line = peek().line};
    if (read_header(result)) {
      result.body = suite();
      if (result.kind == Statement::kIf && accept("else")) result.other = suite();
      return result;
    }
    if (accept("return")) result.kind = Statement::kReturn;
    if (!accept("pass") && peek().kind != Token::kNewline) result.value = expressions();
    if (peek().text == ":" || peek().text == "=") {
      result.target = std::exchange(result.value, {});
      if (accept(":")) result.annotation = expression();
      result.kind = accept("=") ? Statement::kAssign : Statement::kDeclare;
      if (result.kind == Statement::kAssign) result.value = expressions();
    }
    expect(Token::kNewline);
    return result;
  }

  std::vector<Token> tokens_;
  size_t next_ = 0;
  int depth_ = 0;
};

}  // namespace

std::string Expression::dotted_name() const {
  if (kind == kName) return text;
  const std::string owner = kind == kAttribute ? parts[0].dotted_name() : "";
  return owner.empty() ? "" : str(owner, ".", text);
}

std::vector<Statement> parse_file(std::string_view source) { return Parser(source).file(); }
Expression parse_expression(std::string_view source) { return Parser(source).lone_expression(); }

}  // namespace taper::formats::python
