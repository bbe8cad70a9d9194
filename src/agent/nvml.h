#pragma once

#include <map>
#include <string>
#include <vector>

#include "base/result.h"
#include "step/gauges/nvml_library.h"

namespace allot::agent {

using step::kNvmlLibrary;

// What the driver does not tell is left empty.
struct NvidiaGpu {
  struct Part {
    std::string name;
    unsigned gpu_instance = 0;
    unsigned compute_instance = 0;
  };
  std::string name;
  unsigned minor = 0;  // The N of /dev/nvidiaN.
  std::string bus_id;
  std::vector<unsigned> near_cpus;        // By the kernel's numbers.
  std::map<std::string, unsigned> links;  // How many active NVLinks lead to each bus id.
  bool is_divided = false;                // By MIG.
  std::vector<Part> parts;
  std::string use;
};

// Loads NVIDIA's management library and asks it about every GPU, in the order of their bus ids. A sick GPU
// can keep this waiting for ever, so an agent that serves must not call it.
Result<std::vector<NvidiaGpu>> ask_nvml(const char* library);

}  // namespace allot::agent
