// Library: one of NVIDIA's or AMD's shared libraries, opened at run time.
#pragma once

#include <initializer_list>
#include <string>

namespace taper::gpu {

enum class Vendor : bool { kNvidia, kAmd };

// Every handle of these libraries is a pointer, and every status is an int that is 0 for success.
using Handle = void*;
using Status = int;

class Library {
 public:
  // Takes the newest of lib`name`.so.`version`. It looks under CUDA_HOME or ROCM_PATH, then where
  // the system looks, and then where the vendor installs. Throws if there is none.
  Library(Vendor vendor, const char* name, std::initializer_list<int> versions);

  // Null if there is no such function.
  template <class Function>
  void bind_optional(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(find(name, /*is_required=*/false));
  }

  // Under the vendor's name for it.
  template <class Function>
  void bind(Function*& function, const char* nvidia_name, const char* amd_name = nullptr) {
    void* address = find(vendor_ == Vendor::kNvidia ? nvidia_name : amd_name, true);
    function = reinterpret_cast<Function*>(address);
    some_function_ = address;
  }

  // The file that the bound functions lie in.
  std::string path() const;

 private:
  void* find(const char* name, bool is_required) const;

  Vendor vendor_;
  std::string file_;
  void* handle_ = nullptr;
  const void* some_function_ = nullptr;
};

}  // namespace taper::gpu
