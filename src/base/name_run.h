#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// Host names in bulk, without a string for each.
namespace allot {

// Names that differ only in a number at their end, which counts up.
struct NameRun {
  std::string_view prefix;
  std::uint64_t first = 0;
  std::uint32_t digits = 0;  // Zeros pad each number to so many. 0: the one name is `prefix`.
  std::uint32_t count = 1;

  static NameRun of(std::string_view name);

  NameRun part(std::uint32_t skipped, std::uint32_t taken) const {
    return {prefix, first + skipped, digits, taken};
  }
  std::string name(std::uint32_t place) const;

  // Takes in the names of `next` if they carry this run on.
  bool extend(const NameRun& next);
};

// Does what fold_hostlist() does, a run at a time. The runs' prefixes must outlive it.
class HostFolder {
 public:
  void add(const NameRun& run);
  std::string finish() &&;

 private:
  void write_open_run(bool ends_group);

  std::string text_;
  NameRun open_{.count = 0};
  bool is_in_brackets_ = false;
};

}  // namespace allot
