#include "step/setup_report.h"

#include <sys/mman.h>

#include <cstring>

#include "base/file.h"

namespace allot::step {

Result<SetupReport*> SetupReport::map() {
  void* memory =
      mmap(nullptr, sizeof(SetupReport), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  if (memory == MAP_FAILED) return fail_errno("cannot map memory");
  return new (memory) SetupReport();
}

// Too long a text loses its middle, since it ends with the cause.
void SetupReport::store(Text& place, std::string_view text) {
  const std::size_t half = place.size() / 2 - 2;
  const std::string fitted = text.size() < place.size() ? std::string(text)
                                                        : fmt::format("{}...{}", text.substr(0, half),
                                                                      text.substr(text.size() - half));
  place[fitted.copy(place.data(), place.size() - 1)] = '\0';
}

std::string SetupReport::load(const Text& place) {
  return {place.data(), strnlen(place.data(), place.size())};
}

std::string error_line(std::string_view message) { return fmt::format("allot-step: error: {}\n", message); }

void tell_user(int file, std::string_view message) { std::ignore = write_all(file, error_line(message)); }

}  // namespace allot::step
