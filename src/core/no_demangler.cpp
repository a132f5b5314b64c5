// Takes the place of the C++ runtime's demangler in a libtaper.so from an op list. Only the message
// of std::terminate uses it, and it is a twentieth of that library. Names then stay mangled.
#include <cstddef>

// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming): the ABI names it
extern "C" char* __cxa_demangle(const char* /*name*/, char* /*buffer*/, size_t* /*length*/,
                                int* status) {
  if (status != nullptr) *status = -1;
  return nullptr;
}
