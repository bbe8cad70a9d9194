#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/result.h"

namespace allot::mpi {

inline constexpr std::size_t kPmiKeyBytes = 256;
inline constexpr std::size_t kPmiValueBytes = 1024;

// Keys and values, with a bound on each and on their total.
class PmiTable {
 public:
  Result<> put(std::string_view key, std::string_view value);
  std::optional<std::string_view> get(std::string_view key) const;

  // The memory that a pair takes, roughly.
  static std::size_t cost(std::string_view key, std::string_view value);

 private:
  std::map<std::string, std::string, std::less<>> values_;
  std::size_t bytes_ = 0;
};

}  // namespace allot::mpi
