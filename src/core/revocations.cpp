#include "core/revocations.h"

#include <algorithm>

#include "base/hostlist.h"
#include "base/limits.h"
#include "core/tokens.h"
#include "model/revocations.h"

namespace allot::core {
namespace {

using RevocationsByName = std::map<std::string, pb::Revocation>;

constexpr std::size_t kKeyIdLetters = 64;

const std::shared_ptr<const pb::Revocations>& revocations_in(const State& state) {
  static const auto none = std::make_shared<const pb::Revocations>();
  return state.revocations ? state.revocations : none;
}

Result<> check_revocable(const Actor& actor, const std::string& name) {
  const auto is_visible = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (name.empty() || name.size() > limits::kHostNameBytes || !std::ranges::all_of(name, is_visible))
    return fail("that is no certificate's name");
  if (name == actor.caller.via.name)
    return fail("{} would shut out the agent that carries this command; use another admin agent", name);
  return {};
}

Result<> readmit(RevocationsByName& entries, const pb::RevocationChange::Readmission& wish, Time now) {
  const auto entry = entries.find(wish.name());
  if (entry == entries.end()) return fail("{} has not been revoked", wish.name());
  if (wish.key().size() != kKeyIdLetters ||
      wish.key().find_first_not_of("0123456789abcdef") != std::string::npos)
    return fail("the key of {} is malformed", wish.name());
  // A certificate tells its time in whole seconds.
  if (wish.has_made_ms() &&
      whole_seconds(from_ms(wish.made_ms())) < whole_seconds(from_ms(entry->second.revoked_ms()))) {
    return fail("this certificate of {} is older than its revocation; issue a new one, or use --force",
                wish.name());
  }
  entry->second.set_admitted_key(wish.key());
  entry->second.set_readmitted_ms(to_ms(now));
  return {};
}

Result<pb::Revocations> revised(const State& state, const Actor& actor, const pb::RevocationChange& change) {
  const auto too_many = [] {
    return fail(Fault::too_large, "at most {} names can ever be revoked", model::kMostRevocations);
  };
  if (change.revoke_size() + change.readmit_size() > model::kMostRevocations) return too_many();
  RevocationsByName entries;
  for (const pb::Revocation& entry : revocations_in(state)->entries()) entries[entry.name()] = entry;
  for (const std::string& name : change.revoke()) {
    ALLOT_TRY(check_revocable(actor, name));
    pb::Revocation& entry = entries[name] = {};
    entry.set_name(name);
    entry.set_revoked_ms(to_ms(state.now));
    entry.set_revoked_by(raw(actor.caller.uid));
  }
  for (const auto& wish : change.readmit()) {
    ALLOT_TRY(check_revocable(actor, wish.name()));
    ALLOT_TRY(readmit(entries, wish, state.now));
  }
  if (std::ssize(entries) > model::kMostRevocations) return too_many();
  pb::Revocations list;
  for (auto& [name, entry] : entries) *list.add_entries() = std::move(entry);
  return list;
}

}  // namespace

std::shared_ptr<const pb::Revocations> Core::revocations() const { return revocations_in(*state_); }

Result<pb::Reply> change_revocations(State& state, const Actor& actor, const std::string& encoded) {
  ALLOT_TRY(actor.require(Operation::revoke_certificates));
  pb::RevocationChange change;
  if (!change.ParseFromString(encoded)) return fail("the request cannot be decoded");
  ALLOT_ASSIGN(pb::Revocations list, revised(state, actor, change));
  state.journal.put(pb::Change::REVOCATION, 0, list.SerializeAsString());
  state.revocations = std::make_shared<const pb::Revocations>(std::move(list));

  revoke_tokens_of_agents(state, {change.revoke().begin(), change.revoke().end()});

  const std::uint32_t uid = raw(actor.caller.uid);
  std::vector<std::string> strangers;
  for (const std::string& name : change.revoke()) {
    state.notice(log::Level::warning, "uid {} has revoked the certificate of {}", uid, name);
    if (!state.nodes.contains(name)) strangers.push_back(name);
  }
  for (const auto& wish : change.readmit())
    state.notice(log::Level::info, "uid {} has readmitted {} with key {}", uid, wish.name(), wish.key());
  // A login node is in no configuration either, so a misspelt name cannot be refused.
  pb::Reply reply;
  if (!strangers.empty())
    reply.add_notes(fmt::format("revoked, though no node has the name: {}", fold_hostlist(strangers)));
  return reply;
}

Result<pb::Reply> query_revocations(const State& state, const Actor& actor) {
  ALLOT_TRY(actor.require(Operation::revoke_certificates));
  pb::Reply reply;
  reply.set_revocations(revocations_in(state)->SerializeAsString());
  return reply;
}

Result<> restore_revocations(State& state, std::string_view encoded) {
  auto list = std::make_shared<pb::Revocations>();
  if (!list->ParseFromArray(encoded.data(), static_cast<int>(encoded.size())))
    return fail("it cannot be decoded");
  state.revocations = std::move(list);
  return {};
}

}  // namespace allot::core
