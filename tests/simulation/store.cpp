#include "simulation/store.h"

namespace allot::simulation {

Epoch Store::acquire(std::size_t controller) {
  holder_ = controller;
  epoch_ = Epoch{raw(epoch_) + 1};
  renew(epoch_);
  return epoch_;
}

bool Store::renew(Epoch epoch) {
  if (epoch == epoch_) expires_ = world_.now() + 3s;
  return epoch == epoch_;
}

Result<> Store::append(const pb::Commit& commit) {
  const bool is_in_turn = Epoch{commit.epoch()} == epoch_ && commit.number() == last_commit_ + 1;
  if (!is_in_turn && !world_.has(Flaw::store_ignores_lease) &&
      !(world_.has(Flaw::survives_failed_commit) && Epoch{commit.epoch()} == epoch_)) {
    world_.count("commits of a deposed leader refused");
    return fail("the lease has epoch {}, and the last commit is {}", raw(epoch_), last_commit_);
  }
  if (world_.strikes("syncs failed and lost", 150)) return fail("the sync failed");
  world_.say("store", "commit {} of epoch {}", ++last_commit_, commit.epoch());
  world_.absorb(commit.SerializeAsString());
  world_.count("commits");
  write_to(commit, records_);
  referee_.committed(commit);
  if (world_.strikes("syncs failed yet stored", 150)) return fail("the sync failed");
  return {};
}

}  // namespace allot::simulation
