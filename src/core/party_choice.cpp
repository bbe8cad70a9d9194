#include "core/party_choice.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "base/text.h"
#include "model/accounts/inheritance.h"
#include "sched/limits/access.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostAnswersKept = 100'000;

const pb::Association* association_in(const State& state, const std::string& user, const std::string& account,
                                      const pb::Partition& partition) {
  const model::Registry& registry = state.registry;
  const auto* own = registry.find_association(state.cluster(), account, user, to_lower(partition.name()));
  return own != nullptr ? own : registry.find_association(state.cluster(), account, user);
}

Failed lacks_association(const State& state, const std::string& user, const std::string& account,
                         const pb::Partition& partition) {
  std::set<std::string> accounts;
  for (const pb::Association* each : associations_here(state, user)) accounts.insert(each->account());
  if (accounts.empty()) return fail(Fault::invalid_account, "user {} belongs to no account", user);
  if (accounts.contains(account)) {
    return fail(Fault::invalid_account, "user {} may not use account {} in partition {}", user, account,
                partition.name());
  }
  if (account.empty()) {
    return fail(Fault::invalid_account, "user {} has no default account, and must name one of: {}", user,
                join(accounts, ", "));
  }
  return fail(Fault::invalid_account, "user {} does not belong to the account \"{}\", only to {}", user,
              account, join(accounts, ", "));
}

Result<const pb::Association*> choose_association(const State& state, const pb::Submission& submission,
                                                  std::span<const pb::Partition* const> partitions) {
  const std::string user = registered_name(state, submission.user());
  const std::string& named = submission.request().account();
  const std::string account = named.empty() ? default_account(state, user) : to_lower(named);
  const pb::Association* chosen = nullptr;
  const pb::Partition* chosen_in = nullptr;
  for (const pb::Partition* partition : partitions) {
    const auto* found = account.empty() ? nullptr : association_in(state, user, account, *partition);
    if (found == nullptr || found == chosen) continue;
    if (chosen != nullptr) {
      return fail(Fault::invalid_account,
                  "a job has one association, and user {} has different ones in partitions {} and {}", user,
                  chosen_in->name(), partition->name());
    }
    chosen = found;
    chosen_in = partition;
  }
  if (chosen == nullptr && state.settings().accounts.enforce.associations)
    return lacks_association(state, user, account, *partitions.front());
  return chosen;
}

Result<> check_qos(const State& state, const pb::Submission& submission, const pb::Association* association,
                   const pb::Qos& qos) {
  if (association != nullptr && state.settings().accounts.enforce.qos && !submission.has_granted_qos()) {
    if (const auto cause = sched::unlisted_qos(state.registry, *association, qos.name()))
      return fail_because(Fault::invalid_qos, *cause);
  }
  if (sched::has_flag(&qos, pb::Qos::REQUIRES_RESERVATION) && submission.request().reservation().empty())
    return fail(Fault::invalid_qos, "the QOS {} is only for jobs that name a reservation", qos.name());
  if (!sched::has_flag(&qos, pb::Qos::RELATIVE)) return {};
  for (const pb::Partition& partition : state.partitions) {
    if (equals_any_case(partition.qos(), qos.name())) {
      return fail(Fault::invalid_qos, "the QOS {} is relative to partition {}, and no job may name it",
                  qos.name(), partition.name());
    }
  }
  return {};
}

}  // namespace

std::string registered_name(const State& state, const std::string& user) {
  return state.settings().accounts.preserve_user_case ? user : to_lower(user);
}

std::vector<const pb::Association*> associations_here(const State& state, const std::string& user) {
  std::vector<const pb::Association*> found;
  if (!user.empty()) found = state.registry.associations_of(user);
  std::erase_if(found, [&](const pb::Association* each) { return each->cluster() != state.cluster(); });
  return found;
}

std::string default_account(const State& state, const std::string& user) {
  const model::Settings& settings = state.settings();
  const bool keeps_accounts = settings.accounting_configured || settings.accounts.enforce.associations;
  for (const pb::Association* each : associations_here(state, user)) {
    if (each->is_default() && (keeps_accounts || each->account() != model::kRootAccount || user != "root"))
      return each->account();
  }
  return {};
}

std::string default_wckey(const State& state, const std::string& user) {
  const auto& all = state.registry.wckeys().by_name();
  for (auto next = all.lower_bound({user, state.cluster()});
       next != all.end() && next->first[0] == user && next->first[1] == state.cluster(); ++next) {
    if (next->second->is_default()) return next->second->name();
  }
  return {};
}

const pb::Qos* qos_named(const State& state, const std::string& name) {
  return state.registry.qos().named({name.empty() ? std::string(model::kNormalQos) : to_lower(name)});
}

std::string usual_qos(const model::Registry& registry, const pb::Association& association) {
  if (std::string name = model::default_qos(registry, association); !name.empty()) return name;
  const std::set<std::string> allowed = model::allowed_qos(registry, association);
  return allowed.size() == 1 ? *allowed.begin() : std::string(model::kNormalQos);
}

Result<> settle_party(const State& state, pb::Submission& submission,
                      std::span<const pb::Partition* const> partitions) {
  pb::JobRequest& request = *submission.mutable_request();
  if (request.qos().find(',') != std::string::npos)
    return fail(Fault::not_supported, "a job has one QOS, and cannot name a list of them");
  ALLOT_ASSIGN(const pb::Association* association, choose_association(state, submission, partitions));
  submission.clear_association_id();
  submission.clear_qos_id();
  if (association != nullptr) {
    submission.set_association_id(association->id());
    request.set_account(association->account());
    if (request.qos().empty()) request.set_qos(usual_qos(state.registry, *association));
  }
  const pb::Qos* qos = qos_named(state, request.qos());
  if (qos == nullptr) {
    if (!state.settings().accounts.enforce.associations) return {};
    return fail(Fault::invalid_qos, "there is no QOS \"{}\"", request.qos());
  }
  submission.set_qos_id(qos->id());
  if (!request.qos().empty()) request.set_qos(qos->name());
  return check_qos(state, submission, association, *qos);
}

Result<> check_party_in(const State& state, const pb::Submission& submission,
                        const pb::Partition& partition) {
  const pb::JobRequest& request = submission.request();
  if (state.settings().accounts.enforce.associations) {
    const std::string user = registered_name(state, submission.user());
    if (association_in(state, user, request.account(), partition) == nullptr)
      return lacks_association(state, user, request.account(), partition);
  }
  if (const auto cause =
          sched::account_objection(state.registry, state.cluster(), partition, request.account()))
    return fail_because(Fault::invalid_account, *cause);
  if (const auto cause = sched::qos_objection(partition, request.qos(), Uid{submission.uid()}))
    return fail_because(Fault::invalid_qos, *cause);
  return {};
}

bool settle_party_at_once(const State& state, pb::Submission& submission, const pb::Partition& partition) {
  pb::JobRequest& request = *submission.mutable_request();
  if (submission.has_granted_qos() || request.has_reservation()) return false;
  auto& settlements = state.parties.answers.settlements;
  const std::string question =
      absl::StrCat(submission.uid(), " ", submission.user().size(), " ", submission.user(), partition.name(),
                   " ", request.account().size(), " ", request.account(), request.qos());
  auto known = settlements.find(question);
  if (known == settlements.end()) {
    pb::Submission trial = submission;
    const pb::Partition* const partitions[] = {&partition};
    if (!settle_party(state, trial, partitions) || !check_party_in(state, trial, partition)) return false;
    if (settlements.size() >= kMostAnswersKept) settlements.clear();
    known = settlements
                .try_emplace(question,
                             RegistryAnswers::Settlement{trial.association_id(), trial.qos_id(),
                                                         trial.request().account(), trial.request().qos()})
                .first;
  }
  const auto& [association_id, qos_id, account, qos] = known->second;
  association_id == 0 ? submission.clear_association_id() : submission.set_association_id(association_id);
  qos_id == 0 ? submission.clear_qos_id() : submission.set_qos_id(qos_id);
  if (!account.empty()) request.set_account(account);
  if (!qos.empty()) request.set_qos(qos);
  return true;
}

Standing known_rank_of(const State& state, const std::string& user) {
  auto& ranks = state.parties.answers.ranks;
  if (const auto known = ranks.find(user); known != ranks.end()) return known->second;
  if (ranks.size() >= kMostAnswersKept) ranks.clear();
  return ranks[user] = rank_of(state.registry, state.cluster(), user);
}

Result<> settle_wckey(const State& state, pb::Submission& submission) {
  const model::AccountPolicy& policy = state.settings().accounts;
  submission.clear_has_default_wckey();
  if (!policy.track_wckeys && !policy.enforce.wckeys) return {};
  pb::JobRequest& request = *submission.mutable_request();
  const std::string user = registered_name(state, submission.user());
  if (const std::string usual = request.wckey().empty() ? default_wckey(state, user) : ""; !usual.empty()) {
    request.set_wckey(usual);
    submission.set_has_default_wckey(true);
  }
  if (!policy.enforce.wckeys) return {};
  if (request.wckey().empty()) return fail(Fault::invalid_wckey, "user {} has no default wckey", user);
  const pb::Wckey* wckey = state.registry.wckeys().named({user, state.cluster(), to_lower(request.wckey())});
  if (wckey == nullptr)
    return fail(Fault::invalid_wckey, "user {} has no wckey \"{}\"", user, request.wckey());
  request.set_wckey(wckey->name());
  return {};
}

}  // namespace allot::core
