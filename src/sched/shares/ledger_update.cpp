// Works out the factors from the meters, in slices. The last complete answer stands meanwhile.

#include <algorithm>

#include "sched/shares/ledger.h"

namespace allot::sched {
namespace {

constexpr std::size_t kShareStepsInASlice = 4000;
constexpr std::size_t kStepsInACopy = 4;  // Copying an association follows several pointers.

// A stream of changes to a large tree must not keep the controller updating: this many earn 1 ms of rest.
constexpr std::size_t kAssociationsPerRest = 50;

}  // namespace

double Ledger::fair_share(AssociationId association) const {
  const Standing* standing = tree_.find(association);
  return standing == nullptr ? 0 : standing->factor;
}

double Ledger::effective_usage(AssociationId association) const {
  const Standing* standing = tree_.find(association);
  return standing == nullptr ? 0 : standing->effective_usage;
}

// While nothing runs, all usage decays alike, and no factor changes.
Time Ledger::next_update() const {
  if (update_) return now_;
  if (!is_tree_stale_ && !is_usage_stale_) return next_reset_;
  return std::min(next_reset_, std::max(now_, (is_tree_stale_ ? rested_ : next_period_) + clock_shift_));
}

void Ledger::update() {
  catch_up();
  if (!update_ && next_update() <= now_) begin_update();
  if (!update_) return;
  std::size_t steps = 0;
  while (steps < kShareStepsInASlice && update_->copied < draft_.standings().size())
    steps += kStepsInACopy * copy_children((kShareStepsInASlice - steps) / kStepsInACopy + 1);
  for (; steps < kShareStepsInASlice && !draft_.is_done(); ++steps) draft_.step();
  for (; steps < kShareStepsInASlice; ++steps) {
    if (update_->compared == draft_.standings().size()) return end_update(false);
    const Standing& standing = draft_.standings()[update_->compared++];
    if (standing.is_user && standing.factor != fair_share(standing.id)) return end_update(true);
  }
}

void Ledger::begin_update() {
  update_ = Update{.as_of = clock()};
  is_tree_stale_ = is_usage_stale_ = false;
  const Duration period = std::max<Duration>(settings_.priority.period, std::chrono::seconds{1});
  next_period_ = clock() + period - now_.time_since_epoch() % period;
  draft_.reset(settings_.shares, registry_.associations().by_name().size());
  const pb::Association* root =
      registry_.find_association(settings_.cluster_name, std::string(model::kRootAccount));
  if (root != nullptr) copy_to_draft(*root, Standing::kNobody);
}

void Ledger::copy_to_draft(const pb::Association& association, Standing::Position parent) {
  const AssociationId id{association.id()};
  if (draft_.find(id) != nullptr) return;  // It has moved since. Another update will follow.
  const Meter& meter = payer_for(id).own;
  is_usage_stale_ |= meter.is_running();
  draft_.add({.id = id,
              .parent = parent,
              .is_user = !association.user().empty(),
              .defers = association.uses_parents_shares(),
              .shares = static_cast<double>(association.shares()),
              .usage = meter.read(Metered::raw, update_->as_of, decay_).seconds});
}

// Copies up to `most` children of the next account, and returns how many associations it looked at.
std::size_t Ledger::copy_children(std::size_t most) {
  Update& update = *update_;
  const Standing& next = draft_.standings()[update.copied];
  std::size_t seen = 1;
  if (const pb::Association* account = next.is_user ? nullptr : registry_.find(next.id)) {
    const std::set<AssociationId>& children = registry_.children_of(*account);
    for (auto child = children.upper_bound(update.last_child); child != children.end(); ++child) {
      if (seen++ > most) return seen;
      copy_to_draft(*registry_.find(*child), update.copied);
      update.last_child = *child;
    }
  }
  ++update.copied;
  update.last_child = {};
  return seen;
}

void Ledger::end_update(bool has_changed) {
  std::swap(tree_, draft_);
  update_.reset();
  rested_ = clock() + Duration{tree_.standings().size() / kAssociationsPerRest};
  generation_ += has_changed ? 1 : 0;
}

}  // namespace allot::sched
