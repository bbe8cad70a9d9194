#include "model/licenses/pool.h"

#include <algorithm>

#include "base/text.h"

namespace allot::model {
namespace {

constexpr std::uint32_t kPerCent = 100;

auto* find_share(auto& shares, std::string_view cluster) {
  const auto found = std::ranges::find_if(
      shares, [&](const auto& each) { return equals_any_case(each.cluster(), cluster); });
  return found == shares.end() ? nullptr : &*found;
}

}  // namespace

std::string full_name(const pb::LicensePool& pool) { return pool.name() + "@" + pool.server(); }

const pb::LicensePool::Share* share_of(const pb::LicensePool& pool, std::string_view cluster) {
  return find_share(pool.shares(), cluster);
}

pb::LicensePool::Share* share_of(pb::LicensePool& pool, std::string_view cluster) {
  return find_share(*pool.mutable_shares(), cluster);
}

std::uint32_t whole_of(const pb::LicensePool& pool) { return pool.is_absolute() ? pool.count() : kPerCent; }

std::uint64_t allocated_of(const pb::LicensePool& pool) {
  std::uint64_t sum = 0;
  for (const pb::LicensePool::Share& share : pool.shares()) sum += share.allowed();
  return sum;
}

std::uint32_t total_of(const pb::LicensePool& pool, const pb::LicensePool::Share& share) {
  if (pool.is_absolute()) return share.allowed();
  return static_cast<std::uint32_t>(std::uint64_t{pool.count()} * share.allowed() / kPerCent);
}

std::uint32_t deficit_of(const pb::LicensePool& pool, const pb::LicensePool::Share& share,
                         std::uint64_t used) {
  const std::uint64_t accounted_for = pool.count() - total_of(pool, share) + used;
  return static_cast<std::uint32_t>(std::max<std::uint64_t>(pool.last_consumed(), accounted_for) -
                                    accounted_for);
}

std::string flags_text(const pb::LicensePool& pool) {
  std::vector<std::string_view> flags;
  if (pool.is_absolute()) flags.emplace_back("Absolute");
  if (pool.is_shared()) flags.emplace_back("SharedPool");
  return join(flags);
}

std::string cause_name(const pb::Staleness& staleness) {
  return to_lower(pb::Staleness::Cause_Name(staleness.cause()));
}

}  // namespace allot::model
