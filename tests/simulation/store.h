#pragma once

#include "simulation/referee.h"
#include "simulation/site.h"

namespace allot::simulation {

// The database: the records, the number of the last commit, and the lease.
class Store {
 public:
  Store(World& world, Referee& referee, Records records)
      : world_(world), referee_(referee), records_(std::move(records)) {}

  bool is_free_for(std::size_t controller) const { return holder_ == controller || expires_ <= world_.now(); }
  std::size_t holder() const { return holder_; }
  Epoch acquire(std::size_t controller);  // Whether or not it is free, as `scontrol takeover` does.
  bool renew(Epoch epoch);

  const Records& records() const { return records_; }
  std::uint64_t last_commit() const { return last_commit_; }

  // Refuses a commit that is not the lease's, or not the next. One that fails otherwise may be stored.
  Result<> append(const pb::Commit& commit);

 private:
  World& world_;
  Referee& referee_;
  Records records_;
  std::uint64_t last_commit_ = 1;
  Epoch epoch_{1};
  std::size_t holder_ = 0;
  Duration expires_{};
};

}  // namespace allot::simulation
