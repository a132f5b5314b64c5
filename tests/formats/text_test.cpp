// JSON, and text on its way from a file into a message.
#include <limits>

#include "formats/file.h"
#include "formats/json.h"
#include "support.h"

namespace taper::formats {
namespace {

using test::fails_with;

double real(const std::string& text) { return JsonDocument(text, "test").root().real(); }
int64_t integer(const std::string& text) { return JsonDocument(text, "test").root().integer(); }

TEST(Json, ReadsNumbersExactly) {
  using Limits = std::numeric_limits<double>;
  EXPECT_EQ(real("0.30000000000000004"), 0.1 + 0.2);
  EXPECT_EQ(real("-3.4028234663852886e+38"), std::numeric_limits<float>::lowest());
  EXPECT_EQ(real("1.7976931348623157E308"), Limits::max());
  EXPECT_EQ(real("5e-324"), Limits::denorm_min());
  EXPECT_EQ(real("1e-99999999999999999999"), 0);
  EXPECT_TRUE(std::signbit(real("-0.0")));
  EXPECT_EQ(real("-Infinity"), -Limits::infinity());
  EXPECT_EQ(real("\"Infinity\""), Limits::infinity());
  EXPECT_TRUE(std::isnan(real("NaN")));
  EXPECT_EQ(integer("9223372036854775807"), INT64_MAX);
  EXPECT_EQ(integer("-9223372036854775808"), INT64_MIN);
}

TEST(Json, RefusesWhatIsNoInteger) {
  for (const char* text : {"9223372036854775808", "1.5", "1e3", "\"1\"", "true", "null", "[]"}) {
    EXPECT_THAT([&] { integer(text); }, fails_with("expected a 64-bit integer")) << text;
  }
}

TEST(Json, NamesTheMemberThatIsWrong) {
  const JsonDocument document(R"({"sizes": [{"a": 1}, "two"], "none": null})", "test");
  const Json& root = document.root();
  EXPECT_EQ(root["sizes"].elements()[0].only_member().key(), "a");
  EXPECT_EQ(root.find("none"), nullptr);
  EXPECT_THAT([&] { root["sizes"].elements()[1].members(); },
              fails_with(R"("sizes": expected an object, got "two")"));
  EXPECT_THAT([&] { root["absent"]; }, fails_with(R"("test" has no "absent")"));
  EXPECT_THAT([&] { root.only_member(); }, fails_with("expected one member, got 2"));
}

TEST(Json, RefusesMalformedAndBottomlessDocuments) {
  for (const char* text : {"", "{", "[1,]", "{\"a\"}", "\"\\ud800\"", "1 2"}) {
    EXPECT_THAT([&] { real(text); }, fails_with("test is not JSON at byte")) << text;
  }
  EXPECT_THAT([] { real(std::string(1'000'000, '[')); }, fails_with("nests too deeply"));
}

TEST(Printable, KeepsOnlyCharactersThatATerminalShows) {
  EXPECT_EQ(printable("gr\u00f6\u00dfe \u6a21\u578b \U0001F600"),
            "gr\u00f6\u00dfe \u6a21\u578b \U0001F600");
  EXPECT_EQ(printable("a\x1b[2J\n\x7f"), R"(a\x1b[2J\x0a\x7f)");
  EXPECT_EQ(printable("\xc2\x9b \xff \xc0\x80 \xe6\xa8"), R"(\xc2\x9b \xff \xc0\x80 \xe6\xa8)");
  EXPECT_LT(formats::quoted(std::string(1000, 'a')).size(), 200);
}

}  // namespace
}  // namespace taper::formats
