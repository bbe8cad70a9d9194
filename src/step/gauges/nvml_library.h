#pragma once

#include <dlfcn.h>

#include "base/result.h"

// The declarations follow NVIDIA's NVML API reference. Every function returns 0 for success. A sick GPU can
// keep any of them waiting for ever.
namespace allot::step {

inline constexpr const char* kNvmlLibrary = "libnvidia-ml.so.1";

using NvmlDevice = void*;

struct NvmlUtilization {
  unsigned gpu, memory;  // Percent of its last sample period, of 1/6 to 1 s.
};

struct NvmlMemory {
  unsigned long long total, free, used;
};

class NvmlLibrary {
 public:
  // It is never unloaded, because it may leave threads behind.
  static Result<NvmlLibrary> start(const char* path) {
    NvmlLibrary library;
    library.handle_ = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (library.handle_ == nullptr) return fail("{}", dlerror());
    if (const int status = library.status("nvmlInit_v2"); status != 0)
      return fail("NVML does not start: error {}", status);
    return library;
  }

  // The arguments must have exactly the declared types. An older driver may lack the function.
  template <typename... Arguments>
  bool call(const char* name, Arguments... arguments) const {
    return status(name, arguments...) == 0;
  }

 private:
  template <typename... Arguments>
  int status(const char* name, Arguments... arguments) const {
    constexpr int kFunctionNotFound = 13;
    const auto function = reinterpret_cast<int (*)(Arguments...)>(dlsym(handle_, name));
    return function == nullptr ? kFunctionNotFound : function(arguments...);
  }

  void* handle_ = nullptr;
};

}  // namespace allot::step
