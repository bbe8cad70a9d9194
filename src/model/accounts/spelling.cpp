#include "model/accounts/spelling.h"

#include <algorithm>

#include "base/text.h"
#include "base/time.h"
#include "base/units.h"
#include "model/accounts/keys.h"
#include "model/accounts/limit_kinds.h"
#include "model/accounts/registry.h"
#include "model/preempt_mode.h"

namespace allot::model {
namespace {

auto listing_order(const pb::Limit* limit) {
  constexpr std::string_view kFirst[] = {"cpu", "mem", "node", "billing"};
  return std::pair(std::ranges::find(kFirst, limit->tres()) - kFirst, std::string_view(limit->tres()));
}

void add_text(std::vector<Fact>& facts, std::string_view key, std::string value) {
  if (!value.empty()) facts.push_back({key, std::move(value), true});
}

void add_number(std::vector<Fact>& facts, std::string_view key, bool is_set, auto value) {
  if (is_set) facts.push_back({key, fmt::format("{}", value)});
}

void add_limits(std::vector<Fact>& facts, const Limits& limits) {
  std::map<pb::Limit::Kind, std::uint64_t> values;
  for (const pb::Limit& limit : limits) values[limit.kind()] = limit.value();
  for (const auto& [kind, value] : values) {
    const LimitKind& described = describe(kind);
    facts.push_back(
        {described.name, described.is_per_tres() ? limit_text(limits, kind) : std::to_string(value)});
  }
}

}  // namespace

std::string limit_text(const Limits& limits, pb::Limit::Kind kind, std::string_view tres) {
  std::vector<const pb::Limit*> found;
  for (const pb::Limit& limit : limits) {
    if (limit.kind() == kind && (tres.empty() || limit.tres() == tres)) found.push_back(&limit);
  }
  if (found.empty()) return {};
  if (describe(kind).measure == LimitKind::Measure::minutes)
    return format_long_duration(std::chrono::minutes{found[0]->value()});
  if (!tres.empty() || !describe(kind).is_per_tres()) return std::to_string(found[0]->value());
  std::ranges::sort(found, {}, listing_order);
  std::vector<std::string> words;
  words.reserve(found.size());
  for (const pb::Limit* limit : found) {
    words.push_back(
        limit->tres() + '=' +
        (limit->tres() == "mem" ? format_memory({limit->value()}) : std::to_string(limit->value())));
  }
  return join(words);
}

std::string association_text(const pb::Association& association) {
  std::string text = fmt::format("C = {} A = {}", association.cluster(), association.account());
  if (association.has_user()) text += fmt::format(" U = {}", association.user());
  if (association.has_partition()) text += fmt::format(" P = {}", association.partition());
  return text;
}

std::string_view level_text(pb::Member::AdminLevel level) {
  return std::array{"None", "Operator", "Administrator"}.at(level);
}

std::string flags_text(const pb::Qos& qos) {
  std::vector<std::string> words;
  for (const auto& [spellings, flag] : qos_flag_names()) {
    if ((qos.flags() & flag) != 0) words.push_back(main_spelling(spellings));
  }
  return join(words);
}

std::string preempt_mode_text(const pb::Qos& qos) {
  std::vector<std::string> words;
  if (qos.preempts_by_priority()) words.emplace_back("priority");
  if (qos.preempts_within()) words.emplace_back("within");
  if (qos.has_preempt_mode()) words.push_back(to_lower(preempt_mode_name(qos.preempt_mode(), false)));
  return words.empty() ? "cluster" : join(words);
}

std::string qos_list_text(const pb::Association& association) {
  // An empty text would mean the parent's list.
  if (association.replaces_qos() && association.qos().empty()) return fmt::format("{0},-{0}", kNormalQos);
  std::vector<std::string> words;
  for (const std::string& name : association.qos())
    words.push_back(association.replaces_qos() ? name : '+' + name);
  for (const std::string& name : association.removed_qos()) words.push_back('-' + name);
  return join(words);
}

std::vector<Fact> facts_of(const pb::Account& account) {
  std::vector<Fact> facts{{"Description", account.description(), true},
                          {"Organization", account.organization(), true}};
  add_text(facts, "Flags", account.users_are_coordinators() ? "UsersAreCoords" : "");
  return facts;
}

std::vector<Fact> facts_of(const pb::Association& association) {
  std::vector<Fact> facts;
  add_text(facts, "Comment", association.comment());
  add_text(facts, "DefaultQOS", association.default_qos());
  add_number(facts, "Fairshare", true,
             association.uses_parents_shares() ? kParentsShares : association.shares());
  add_limits(facts, association.limits());
  add_number(facts, "Priority", association.has_priority(), association.priority());
  add_text(facts, "QOS", qos_list_text(association));
  return facts;
}

std::vector<Fact> facts_of(const pb::Member& member) {
  if (member.admin_level() == pb::Member::NO_LEVEL) return {};
  return {{"AdminLevel", std::string(level_text(member.admin_level())), true}};
}

std::vector<Fact> facts_of(const pb::Qos& qos) {
  std::vector<Fact> facts{{"Description", qos.description(), true}};
  add_text(facts, "Flags", flags_text(qos));
  add_number(facts, "GraceTime", qos.has_grace_seconds(), qos.grace_seconds());
  add_limits(facts, qos.limits());
  add_number(facts, "LimitFactor", qos.has_limit_factor(), qos.limit_factor());
  add_text(facts, "Preempt", join(qos.preempts()));
  if (qos.has_preempt_exempt_seconds())
    add_text(facts, "PreemptExemptTime",
             format_long_duration(std::chrono::seconds{qos.preempt_exempt_seconds()}));
  if (std::string mode = preempt_mode_text(qos); mode != "cluster")
    add_text(facts, "PreemptMode", std::move(mode));
  add_number(facts, "Priority", qos.has_priority(), qos.priority());
  add_number(facts, "UsageFactor", qos.has_usage_factor(), qos.usage_factor());
  add_number(facts, "UsageThreshold", qos.has_usage_threshold(), qos.usage_threshold());
  return facts;
}

}  // namespace allot::model
