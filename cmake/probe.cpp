// The program with which configure proves that a dependency compiles and links. Each has a part,
// which uses it in an initializer, so that no linker drops the use.

#if defined(PROBE_COMPILER)
#include <bit>
#include <charconv>
#include <concepts>
#include <numbers>
#include <span>
#if !defined(__x86_64__) && !defined(__aarch64__)
#error "taper has kernels for x86-64 and arm64 only"
#endif
#if defined(__FAST_MATH__) || __FINITE_MATH_ONLY__
#error "taper computes with NaN and infinity, which -ffast-math and -Ofast assume away"
#endif
template <std::floating_point T>
consteval T turn() {
  return 2 * std::numbers::pi_v<T>;
}
const bool kCompiler = [] {
  char text[32];
  const std::span<char> span(text);
  double number = std::bit_cast<int>(turn<float>());
  const char* end = std::to_chars(span.data(), span.data() + span.size(), number).ptr;
  int whole = 0;
  if (std::from_chars(text, end, whole).ptr != end) throw number;
  return true;
}();
#endif

#if defined(PROBE_THREADS)
#include <pthread.h>
pthread_t thread;
const int kThreads = pthread_create(&thread, nullptr, [](void* none) { return none; }, nullptr);
#endif

#if defined(PROBE_HIGHWAY)
#define HWY_COMPILE_ONLY_STATIC
#include <hwy/highway.h>
#if HWY_MAJOR * 10000 + HWY_MINOR * 100 + HWY_PATCH < 10003
#error "taper needs Highway 1.0.3 or newer"
#endif
HWY_BEFORE_NAMESPACE();
float first_lane() { return GetLane(Zero(hwy::HWY_NAMESPACE::ScalableTag<float>())); }
HWY_AFTER_NAMESPACE();
const float kHighway = first_lane();
#endif

#if defined(PROBE_ZLIB)
#include <zlib.h>
z_stream stream;
const int kZlib = inflateInit2(&stream, -MAX_WBITS);
#endif

#if defined(PROBE_RAPIDJSON)
#include <rapidjson/reader.h>
const bool kRapidJson = rapidjson::Reader().HasParseError();
#endif

#if defined(PROBE_KISSFFT)
#include <kissfft/kissfft.hh>
const kissfft<float> kKissFft(8, false);
#endif

#if defined(PROBE_CLI11)
// The whole of it takes four seconds to compile. Some releases have no smaller header.
#if __has_include(<CLI/CLI.hpp>) && __has_include(<CLI/Version.hpp>)
#include <CLI/Version.hpp>
#else
#include <CLI/CLI.hpp>
#endif
static_assert(CLI11_VERSION_MAJOR >= 2, "taper needs CLI11 2 or newer");
#endif

#if defined(PROBE_FMT)
#include <fmt/format.h>
const size_t kFmt = fmt::format_int(FMT_VERSION).size();
#endif

#if defined(PROBE_STB_IMAGE)
#define STB_IMAGE_IMPLEMENTATION
#define STBI_ONLY_PNG
#include <stb_image.h>
const char* const kStbImage = stbi_failure_reason();
#endif

#if defined(PROBE_PYTHON)
#include <Python.h>
static_assert(sizeof(PyObject) > 0);
#endif

#if defined(PROBE_NANOBIND)
#include <nanobind/nanobind.h>
static_assert(sizeof(nanobind::handle) > 0);
#endif

#if defined(PROBE_VULKAN)
#define VK_NO_PROTOTYPES
#include <vulkan/vulkan.h>
static_assert(VK_API_VERSION_1_1 > 0);
#endif

#if defined(PROBE_VOLK)
#define VOLK_IMPLEMENTATION
#include <volk.h>
const unsigned kVolk = volkGetInstanceVersion();
#endif

#if defined(PROBE_GOOGLETEST)
// Its main headers take seconds to compile. A std::string in the call shows a library of another
// ABI.
#include <gmock/gmock-cardinalities.h>
const testing::Cardinality kGoogleMock = testing::AtLeast(1);
const std::string kGoogleTest = testing::Message().GetString();
#endif

#if defined(PROBE_BOOST_CONTEXT)
#include <boost/context/stack_traits.hpp>
const auto kBoostContext = boost::context::stack_traits::page_size();
#endif

int main() {}
