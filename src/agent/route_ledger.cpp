#include "agent/route_ledger.h"

#include <utility>

namespace allot::agent {
namespace {

// So much is always allowed, so that a route at ease does not pay for others that are stalled.
constexpr std::size_t kModestRouteBytes = 16 << 10;

}  // namespace

Result<> RouteLedger::Entry::change(Load load) {
  const bool has_more_connections = load.connections > load_.connections;
  const bool has_more_bytes = load.bytes > load_.bytes && load.bytes > kModestRouteBytes;
  record(load);
  const auto check = [&](const Load& sum, const Load& limit, std::string_view whose) -> Result<> {
    if (has_more_connections && sum.connections > limit.connections) {
      return fail(Fault::busy, "an agent keeps at most {} connections for the steps of {}", limit.connections,
                  whose);
    }
    if (has_more_bytes && sum.bytes > limit.bytes) {
      return fail(Fault::busy, "an agent holds at most {} bytes for the steps of {}", limit.bytes, whose);
    }
    return {};
  };
  if (!has_more_connections && !has_more_bytes) return {};
  ALLOT_TRY(check(ledger_.by_owner_.at(owner_), ledger_.limits_.each_user, "one user"));
  return check(ledger_.total_, ledger_.limits_.all_users, "all users");
}

void RouteLedger::Entry::transfer(std::string owner) {
  record({});
  owner_ = std::move(owner);
}

void RouteLedger::Entry::record(Load load) {
  const auto owned = ledger_.by_owner_.try_emplace(owner_).first;
  for (Load* sum : {&owned->second, &ledger_.total_}) {
    sum->connections = sum->connections - load_.connections + load.connections;
    sum->bytes = sum->bytes - load_.bytes + load.bytes;
  }
  load_ = load;
  if (owned->second.connections == 0 && owned->second.bytes == 0) ledger_.by_owner_.erase(owned);
}

}  // namespace allot::agent
