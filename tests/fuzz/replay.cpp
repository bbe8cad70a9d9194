// Stands in for libFuzzer: feeds an entry each file named, and every start of that file.

#include <cstdio>
#include <vector>

#include "base/file.h"
#include "base/limits.h"
#include "fuzz.h"

int main(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const auto seed = allot::read_file(argv[i], allot::limits::kMiB);
    if (!seed) {
      fmt::print(stderr, "{}\n", seed.error().message);
      return 1;
    }
    // A copy of the exact size, so that a sanitizer sees any read past its end.
    for (auto end = seed->begin();; ++end) {
      const std::vector<std::uint8_t> input(seed->begin(), end);
      const std::uint8_t nothing = 0;
      LLVMFuzzerTestOneInput(input.empty() ? &nothing : input.data(), input.size());
      if (end == seed->end()) break;
    }
  }
  return 0;
}
