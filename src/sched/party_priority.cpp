#include "sched/party_priority.h"

#include <algorithm>

#include "model/accounts/inheritance.h"

namespace allot::sched {
namespace {

// A priority is above the top only until a survey has reached it.
double scaled(std::uint32_t priority, std::uint32_t top, bool is_normalized) {
  return is_normalized ? priority / static_cast<double>(std::max({top, priority, 1U})) : priority;
}

}  // namespace

PartyPriorities::PartyPriorities(const model::Settings& settings, const model::Registry& registry,
                                 const Ledger& ledger)
    : settings_(settings), policy_(settings.priority), registry_(registry), ledger_(ledger) {
  begin_survey();
  survey(SIZE_MAX);
}

PartyPriorities::Points PartyPriorities::points(const Party& party) const {
  Points points;
  if (weighs_shares()) points.fair_share = policy_.fair_share_weight * ledger_.fair_share(party.association);
  if (const auto* own = policy_.association_weight > 0 ? registry_.find(party.association) : nullptr) {
    points.association = policy_.association_weight * scaled(model::priority_of(registry_, *own),
                                                             top_association_, policy_.normalize_association);
  }
  if (const auto* qos = policy_.qos_weight > 0 ? registry_.find(party.qos) : nullptr)
    points.qos = policy_.qos_weight * scaled(qos->priority(), top_qos_, policy_.normalize_qos);
  return points;
}

std::uint32_t PartyPriorities::preempt_rank(QosId qos) const {
  const auto found = preempt_ranks_.find(qos);
  return found == preempt_ranks_.end() ? 0 : found->second;
}

void PartyPriorities::begin_survey() {
  top_qos_ = 0;
  for (const auto& [name, qos] : registry_.qos().by_name()) top_qos_ = std::max(top_qos_, qos->priority());
  if (settings_.preemption.by_qos) rank_preemptors();
  if (policy_.association_weight > 0 && policy_.normalize_association) survey_ = Survey{};
}

bool PartyPriorities::survey(std::size_t most) {
  if (!survey_) return true;
  const auto& all = registry_.associations().by_name();
  for (auto next = all.lower_bound(survey_->next); next != all.end(); ++next) {
    if (most-- == 0) {
      survey_->next = next->first;
      return false;
    }
    const pb::Association& association = *next->second;
    if (association.priority() > survey_->top && association.cluster() == settings_.cluster_name)
      survey_->top = association.priority();
  }
  top_association_ = survey_->top;
  survey_.reset();
  return true;
}

// Each pass raises by one those that preempt a QOS which the pass before has raised.
void PartyPriorities::rank_preemptors() {
  preempt_ranks_.clear();
  for (std::uint32_t rank = 1; rank <= kTopPreemptRank; ++rank) {
    const auto is_next_below = [&](const std::string& name) {
      const pb::Qos* victim = registry_.qos().named({name});
      return victim != nullptr && preempt_rank(QosId{victim->id()}) + 1 >= rank;
    };
    bool has_raised_any = false;
    for (const auto& [name, qos] : registry_.qos().by_name()) {
      if (std::ranges::none_of(qos->preempts(), is_next_below)) continue;
      preempt_ranks_[QosId{qos->id()}] = rank;
      has_raised_any = true;
    }
    if (!has_raised_any) return;
  }
}

}  // namespace allot::sched
