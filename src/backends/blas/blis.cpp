// BLIS reads its kernel from the environment, once, and aborts if it was built without that one.
// Before release 2.0 it cannot be asked which it has, so each is first tried in a child process.
#include "backends/blas/blis.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <optional>

#include "core/check.h"
#include "core/platform.h"
#include "taper/runtime.h"

namespace taper::blas {
namespace {

constexpr const char* kChoice = "BLIS_ARCH_TYPE";

struct Kernel {
  std::string_view isa;  // the least that it needs
  const char* name;
  const char* number;  // which older releases take in place of the name
};

// The fastest first.
constexpr std::array kKernels{
#if defined(__x86_64__)
    Kernel{"avx512", "skx", "0"}, Kernel{"avx2", "zen3", "6"},   Kernel{"avx2", "haswell", "3"},
    Kernel{"avx2", "zen2", "7"},  Kernel{"sse4", "penryn", "5"},
#else
    Kernel{"neon", "cortexa57", "17"},
#endif
};

// Sets a variable for a while, so that child processes do not inherit it. Null leaves it as it is,
// and an empty text removes it.
class Setting {
 public:
  Setting(const char* name, const char* value) : name_(name) {
    if (const char* earlier = std::getenv(name)) earlier_ = earlier;
    if (value != nullptr) *value != '\0' ? setenv(name, value, 1) : unsetenv(name);
  }
  ~Setting() { earlier_ ? setenv(name_, earlier_->c_str(), 1) : unsetenv(name_); }
  Setting(const Setting&) = delete;
  Setting& operator=(const Setting&) = delete;

 private:
  const char* name_;
  std::optional<std::string> earlier_;
};

// The first product makes BLIS read its settings. Null leaves the choice as it is.
void start(const Symbols& symbols, const char* choice) {
  const Setting kernel(kChoice, choice);
  // A BLIS whose threads cannot be set later must never exceed the limit.
  const Setting threads("BLIS_NUM_THREADS",
                        symbols.has("bli_thread_set_num_threads") ? nullptr : "1");
  // These would override any number of threads.
  const std::array<Setting, 5> ways{{{"BLIS_JC_NT", ""},
                                     {"BLIS_PC_NT", ""},
                                     {"BLIS_IC_NT", ""},
                                     {"BLIS_JR_NT", ""},
                                     {"BLIS_IR_NT", ""}}};
  const int64_t size = 2;
  const float scale = 1;
  const std::array<float, 4> factor{};
  std::array<float, 4> product{};
  using Gemm = void(const char*, const char*, const int64_t*, const int64_t*, const int64_t*,
                    const float*, const float*, const int64_t*, const float*, const int64_t*,
                    const float*, float*, const int64_t*);
  reinterpret_cast<Gemm*>(symbols.routine("sgemm"))("N", "N", &size, &size, &size, &scale,
                                                    factor.data(), &size, factor.data(), &size,
                                                    &scale, product.data(), &size);
}

// The kernel that BLIS says it picks: empty if it had started before, and nothing if it fails.
std::optional<std::string> rehearse(const Symbols& symbols, const char* choice) {
  const std::optional<std::string> log = platform::rehearse([&] {
    setenv("BLIS_ARCH_DEBUG", "1", 1);
    // OpenMP's threads do not survive a fork.
    setenv("BLIS_NUM_THREADS", "1", 1);
    if (const auto set = symbols.function<void(int64_t)>("bli_thread_set_num_threads")) {
      const Setting kernel(kChoice, choice);
      set(1);
    }
    start(symbols, choice);
  });
  if (!log) return std::nullopt;
  constexpr std::string_view kLead = "configuration '";
  const size_t lead = log->rfind(kLead);
  if (lead == std::string::npos) return "";
  const size_t begin = lead + kLead.size();
  return log->substr(begin, log->find('\'', begin) - begin);
}

// Gives what to set, or null, and updates `kernel`. One that is not listed is BLIS's own judgement
// of a processor that it knows.
const char* improve(const Symbols& symbols, std::string& kernel) {
  const auto* end = std::ranges::find(kKernels, std::string_view(kernel), &Kernel::name);
  if (end == kKernels.end() && kernel != "generic") return nullptr;
  const std::string_view isa = cpu_isa();
  for (const auto* next = std::ranges::find(kKernels, isa, &Kernel::isa); next < end; ++next) {
    if (end != kKernels.end() && next->isa == end->isa) break;
    for (const char* choice : {next->name, next->number}) {
      if (rehearse(symbols, choice) != next->name) continue;
      kernel = next->name;
      return choice;
    }
  }
  return nullptr;
}

// Likewise for the user's choice. An older release takes any name for the number 0, whose kernel
// fails without AVX-512.
const char* respell(const Symbols& symbols, const char* chosen,
                    std::optional<std::string>& kernel) {
  if (chosen == nullptr || kernel == chosen) return nullptr;
  const auto* named = std::ranges::find(kKernels, std::string_view(chosen), &Kernel::name);
  if (named == kKernels.end() || rehearse(symbols, named->number) != chosen) return nullptr;
  kernel = chosen;
  return named->number;
}

}  // namespace

std::string start_blis(const Symbols& symbols) {
  const char* chosen = std::getenv(kChoice);
  std::optional<std::string> kernel = rehearse(symbols, nullptr);
  // The child may have met a lock that another thread held as it began.
  if (!kernel) kernel = rehearse(symbols, nullptr);
  const char* const respelled = respell(symbols, chosen, kernel);
  TAPER_CHECK(kernel, "BLIS aborts as it starts",
              chosen != nullptr ? str(" with ", kChoice, "=", chosen, "; unset that") : "");
  const bool is_free = chosen == nullptr && std::getenv("AOCL_ENABLE_INSTRUCTIONS") == nullptr;
  start(symbols, is_free ? improve(symbols, *kernel) : respelled);
  const auto current = symbols.function<int()>("bli_arch_query_id");
  const auto name_of = symbols.function<const char*(int)>("bli_arch_string");
  return current != nullptr && name_of != nullptr ? name_of(current()) : *kernel;
}

}  // namespace taper::blas
