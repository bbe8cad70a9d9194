#include "mpi/pmi/table.h"

#include "mpi/message.h"

namespace allot::mpi {

Result<> PmiTable::put(std::string_view key, std::string_view value) {
  if (key.empty() || key.size() > kPmiKeyBytes) return fail("a key must have 1 to {} bytes", kPmiKeyBytes);
  if (value.size() > kPmiValueBytes) return fail("a value is over {} bytes", kPmiValueBytes);
  const auto old = get(key);
  const std::size_t bytes = bytes_ - (old ? cost(key, *old) : 0) + cost(key, value);
  if (bytes > kExchangeBytes) return fail("keys and values take over {} MiB", kExchangeBytes / limits::kMiB);
  bytes_ = bytes;
  values_[std::string(key)] = value;
  return {};
}

std::optional<std::string_view> PmiTable::get(std::string_view key) const {
  const auto found = values_.find(key);
  if (found == values_.end()) return std::nullopt;
  return found->second;
}

std::size_t PmiTable::cost(std::string_view key, std::string_view value) {
  constexpr std::size_t kOverhead = 128;
  return key.size() + value.size() + kOverhead;
}

}  // namespace allot::mpi
