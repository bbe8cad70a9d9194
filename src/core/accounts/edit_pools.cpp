// sacctmgr's resources: pools of remote licences, and the clusters' shares of them.

#include <algorithm>

#include "base/text.h"
#include "core/accounts/edits.h"
#include "core/accounts/values.h"
#include "model/licenses/pool.h"

namespace allot::core {
namespace {

using Pool = pb::LicensePool;

constexpr std::size_t kMostPools = 1000;
constexpr std::size_t kPoolNameBytes = 128;

// It becomes part of --licenses and of a TRES list, so it has none of their punctuation.
Result<> check_pool_name(std::string_view name, std::string_view punctuation) {
  const auto is_allowed = [&](unsigned char letter) {
    return std::isalnum(letter) != 0 || punctuation.find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (!name.empty() && name.size() <= kPoolNameBytes && std::ranges::all_of(name, is_allowed)) return {};
  return fail("Invalid name \"{:.60}\": give 1 to {} letters, digits and {}", name, kPoolNameBytes,
              punctuation);
}

Result<std::uint32_t> read_license_count(const model::Term& term) {
  const auto count = parse_number<std::int32_t>(trim(term.value));
  if (!count || *count < 0) return model::refuse_value(term, "a whole number from 0 to 2147483647");
  return static_cast<std::uint32_t>(*count);
}

Result<> write_pool_flags(Pool& pool, const model::Term& term) {
  for (const auto& [change, name] : list_items(term)) {
    if (model::spells("A.bsolute", name)) {
      change == '-' ? pool.clear_is_absolute() : pool.set_is_absolute(true);
    } else if (model::spells("S.haredPool", name)) {
      change == '-' ? pool.clear_is_shared() : pool.set_is_shared(true);
    } else {
      return model::refuse_value(term, "Absolute or SharedPool");
    }
  }
  return {};
}

Result<> write_pool_setting(Pool& pool, const Clause& clause, Time now) {
  const auto into = [](std::string* field) {
    return [field](std::string text) { *field = std::move(text); };
  };
  switch (clause.meaning) {
    case Key::count: return read_license_count(clause).map([&](auto count) { pool.set_count(count); });
    case Key::last_consumed:
      pool.set_counted_ms(to_ms(now));
      return read_license_count(clause).map([&](auto count) { pool.set_last_consumed(count); });
    case Key::description: return read_text(clause).map(into(pool.mutable_description()));
    case Key::server_type: return read_text(clause).map(into(pool.mutable_server_type()));
    case Key::flags: return write_pool_flags(pool, clause);
    case Key::resource_type:
      return model::spells("L.icenses", clause.value) ? Result<>() : model::refuse_value(clause, "License");
    default: return {};  // Allowed belongs to a share.
  }
}

// A full share of a shared pool stays full, however large the pool becomes.
Result<> write_pool_settings(Pool& pool, const Order& order, Time now) {
  const bool was_shared = pool.is_shared();
  for (const Clause& clause : order.set) {
    if (order.verb == Edit::MODIFY && clause.meaning == Key::flags && replaces_list(clause)) {
      pool.clear_is_absolute();
      pool.clear_is_shared();
    }
    ALLOT_TRY(write_pool_setting(pool, clause, now));
  }
  for (Pool::Share& share : *pool.mutable_shares()) {
    if (was_shared && pool.is_shared() && share.allowed() > 0) share.set_allowed(model::whole_of(pool));
  }
  return {};
}

Result<> check_shares(const Pool& pool) {
  const std::string_view unit = pool.is_absolute() ? "" : "%";
  const std::uint32_t whole = model::whole_of(pool);
  if (!pool.is_shared() && model::allocated_of(pool) > whole) {
    return fail("The shares of {} would add up to {}{}, and the pool has {}{}", model::full_name(pool),
                model::allocated_of(pool), unit, whole, unit);
  }
  for (const Pool::Share& share : pool.shares()) {
    if (!pool.is_shared() || share.allowed() == 0 || share.allowed() == whole) continue;
    return fail("A cluster has all of a SharedPool or none, and {} would have {}{} of the {}{} of {}",
                share.cluster(), share.allowed(), unit, whole, unit, model::full_name(pool));
  }
  return {};
}

Result<> put_pool(Editing& editing, Pool pool) {
  ALLOT_TRY(check_shares(pool));
  const Pool* before = editing.registry().pools().find(pool.id());
  if (before != nullptr && before->SerializeAsString() == pool.SerializeAsString()) return {};
  pool.set_updated_ms(to_ms(editing.now));
  if (before == nullptr) {
    editing.draft.add(std::move(pool));
  } else {
    editing.draft.put(std::move(pool));
  }
  return {};
}

Result<Pool> fresh_pool(const Editing& editing, const Order& order, const std::string& name,
                        const std::string& server) {
  ALLOT_TRY(check_pool_name(name, "._-+/"));
  ALLOT_TRY(check_pool_name(server, "._-+/@"));
  if (editing.registry().pools().by_name().size() >= kMostPools)
    return fail("There may be at most {} resources", kMostPools);
  if (order.find(Key::count) == nullptr) return fail("{}@{} is new, so it needs a Count", name, server);
  Pool pool;
  pool.set_name(name);
  pool.set_server(server);
  pool.set_description(name);
  if (editing.settings.license_policy.all_absolute) pool.set_is_absolute(true);
  ALLOT_TRY(write_pool_settings(pool, order, editing.now));
  return pool;
}

// An addition may repeat what a pool already has, as when one command is run for each cluster.
Result<Pool> unchanged_pool(const Editing& editing, const Order& order, const Pool& pool) {
  Pool wanted = pool;
  ALLOT_TRY(write_pool_settings(wanted, order, editing.now));
  if (wanted.SerializeAsString() == pool.SerializeAsString()) return pool;
  return fail("{} exists, with other settings. Change those with `sacctmgr modify`", model::full_name(pool));
}

Result<> add_shares(const Editing& editing, const Order& order, Pool& pool) {
  const Clause* given = order.find(Key::allowed);
  if (!order.where.has(Key::cluster)) return given == nullptr ? Result<>() : fail("Allowed needs Clusters");
  if (given == nullptr && !pool.is_shared()) return fail("A cluster's share needs Allowed");
  ALLOT_ASSIGN(const std::uint32_t allowed,
               given == nullptr ? model::whole_of(pool) : read_license_count(*given));
  for (const std::string& cluster : order.where.names(Key::cluster)) {
    if (editing.registry().clusters().named({cluster}) == nullptr)
      return fail("There is no cluster \"{:.60}\". Add it first", cluster);
    if (const Pool::Share* present = model::share_of(pool, cluster)) {
      if (present->allowed() == allowed) continue;
      return fail("{} already has Allowed={} of {}. Change that with `sacctmgr modify`", cluster,
                  present->allowed(), model::full_name(pool));
    }
    Pool::Share& share = *pool.add_shares();
    share.set_cluster(cluster);
    share.set_allowed(allowed);
  }
  std::ranges::sort(*pool.mutable_shares(), {}, &Pool::Share::cluster);
  return {};
}

void drop_shares(Pool& pool, auto is_dropped) {
  auto& shares = *pool.mutable_shares();
  shares.erase(std::remove_if(shares.begin(), shares.end(), is_dropped), shares.end());
}

std::vector<Pool> pools_where(const model::Registry& registry, const Selection& where) {
  return select(registry, registry.pools(), where, Key::resource);
}

}  // namespace

Result<> add_pools(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_licenses));
  if (!order.where.has(Key::resource)) return fail("Need name of resource to add.");
  if (order.where.names(Key::server).size() > 1) return fail("A resource has one Server");
  const std::string server = order.where.has(Key::server) ? order.where.first(Key::server)
                                                          : std::string(model::kDefaultLicenseServer);
  for (const std::string& name : order.where.names(Key::resource)) {
    const Pool* known = editing.registry().pools().named({name, server});
    ALLOT_ASSIGN(Pool pool, known == nullptr ? fresh_pool(editing, order, name, server)
                                             : unchanged_pool(editing, order, *known));
    ALLOT_TRY(add_shares(editing, order, pool));
    ALLOT_TRY(put_pool(editing, std::move(pool)));
  }
  return {};
}

Result<> modify_pools(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_licenses));
  if (order.where.is_empty()) return fail("Say which resources to modify");
  const Clause* allowed = order.find(Key::allowed);
  if (order.where.has(Key::cluster) && order.find(Key::count) != nullptr && allowed == nullptr)
    return fail("Count is the whole pool's. Leave out Clusters, or set their Allowed");
  for (Pool& pool : pools_where(editing.registry(), order.where)) {
    editing.has_matched = editing.has_matched || allowed == nullptr || !pool.shares().empty();
    ALLOT_TRY(write_pool_settings(pool, order, editing.now));
    for (Pool::Share& share : *pool.mutable_shares()) {
      if (allowed == nullptr || !order.where.admits(Key::cluster, share.cluster())) continue;
      ALLOT_ASSIGN(const std::uint32_t count, read_license_count(*allowed));
      share.set_allowed(count);
    }
    ALLOT_TRY(put_pool(editing, std::move(pool)));
  }
  return {};
}

Result<> remove_pools(Editing& editing, const Order& order) {
  ALLOT_TRY(editing.actor.require(Operation::manage_licenses));
  for (Pool& pool : pools_where(editing.registry(), order.where)) {
    if (!order.where.has(Key::cluster)) {
      editing.draft.erase(pool);
      continue;
    }
    drop_shares(pool, [&](const auto& share) { return order.where.admits(Key::cluster, share.cluster()); });
    ALLOT_TRY(put_pool(editing, std::move(pool)));
  }
  return {};
}

void move_shares(Draft& draft, const std::string& cluster, const std::optional<std::string>& new_name) {
  for (Pool& pool : pools_where(draft.registry(), {})) {
    Pool::Share* share = model::share_of(pool, cluster);
    if (share == nullptr) continue;
    if (new_name) share->set_cluster(*new_name);
    drop_shares(pool, [&](const auto& each) { return each.cluster() == cluster; });
    std::ranges::sort(*pool.mutable_shares(), {}, &Pool::Share::cluster);
    draft.put(std::move(pool));
  }
}

}  // namespace allot::core
