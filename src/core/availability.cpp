#include "core/availability.h"

#include "core/occurrences.h"
#include "model/reservation.h"

namespace allot::core {
namespace {

std::uint32_t cores_held(const sched::Reservation& held, sched::NodeIndex node, const pb::NodeSpec& spec) {
  if (!held.nodes[node]) return 0;
  const auto part = held.cpus.find(node);
  return part == held.cpus.end() ? cores_of(spec) : part->second / cpus_per_core(spec);
}

// The latest that a job can end, given its limit and its reservation's.
Time latest_end(const State& state, const Job& job) {
  const Time own = model::end_time(job.record(), state.now).value_or(kNever);
  if (job.record().has_reservation_cutoff_ms())
    return std::min(own, from_ms(job.record().reservation_cutoff_ms()));
  const Reservation* home = state.find_reservation(job.record().reservation());
  if (home == nullptr || home->held.any_time || job.request().reservation().empty()) return own;
  return std::min(own, from_ms(home->record.end_ms()) +
                           std::chrono::minutes{state.settings().reservation_overrun_minutes});
}

}  // namespace

std::uint32_t cores_of(const pb::NodeSpec& node) {
  return std::min(node.cpus(), node.sockets() * node.cores_per_socket());
}

std::uint32_t cpus_per_core(const pb::NodeSpec& node) { return node.cpus() / cores_of(node); }

CoreShares core_shares(const State& state, const sched::Reservation& held) {
  CoreShares shares;
  for (auto node = held.nodes.find_first(); node != sched::NodeSet::npos; node = held.nodes.find_next(node))
    shares.emplace_hint(shares.end(), node, cores_held(held, node, *state.configured_nodes[node]->spec));
  return shares;
}

Availability::Availability(const State& state, const pb::Reservation& record)
    : state_(state),
      record_(record),
      start_(std::max(state.now, present_occurrence(record, state.now).from)),
      may_overlap_(model::has_any_flag(record, pb::Reservation::MAINT | pb::Reservation::OVERLAP)) {
  for (const auto& [name, other] : state.reservations) {
    if (name != record.name() && coincide(state, record, other.record)) rivals_.push_back(&other);
  }
}

bool Availability::heeds(Heed heed, const Reservation& rival) {
  return heed == Heed::all || (heed == Heed::exclusive && !rival.held.overlaps);
}

// Its own jobs are not in its way, and those of a heeded reservation are counted with that.
std::vector<const Job*> Availability::jobs_in_the_way(sched::NodeIndex node, Heed heed) const {
  std::vector<const Job*> jobs;
  for (const JobKey key : state_.configured_nodes[node]->jobs) {
    const Job& job = *state_.find_job(key);
    const std::string_view home =
        job.record().has_reservation_cutoff_ms() ? std::string_view() : job.record().reservation();
    const auto covers_it = [&](const Reservation* rival) {
      return rival->name() == home && heeds(heed, *rival) && rival->held.nodes[node];
    };
    if (job.is_underway() && home != record_.name() && latest_end(state_, job) > start_ &&
        std::ranges::none_of(rivals_, covers_it)) {
      jobs.push_back(&job);
    }
  }
  return jobs;
}

std::uint32_t Availability::spare_cores(sched::NodeIndex node, Heed heed, bool heed_jobs) const {
  const pb::NodeSpec& spec = *state_.configured_nodes[node]->spec;
  std::uint32_t taken = 0;
  for (const Reservation* rival : rivals_)
    taken += heeds(heed, *rival) ? cores_held(rival->held, node, spec) : 0;
  for (const Job* job : heed_jobs ? jobs_in_the_way(node, heed) : std::vector<const Job*>{}) {
    const auto share =
        std::ranges::find(job->record().allocation().shares(), spec.name(), &pb::NodeShare::node);
    taken += sched::divide_up(share->cpus(), cpus_per_core(spec));
  }
  return cores_of(spec) - std::min(taken, cores_of(spec));
}

CoreShares Availability::pick(const std::vector<sched::NodeIndex>& first, const sched::NodeSet& pool,
                              const Wanted& wanted,
                              const std::function<bool(const CoreShares&)>& is_done) const {
  std::vector<std::pair<Heed, bool>> passes{{Heed::all, true}};
  if (may_overlap_) passes.emplace_back(Heed::none, true);
  if (model::has_any_flag(record_, pb::Reservation::IGNORE_JOBS))
    passes.emplace_back(passes.back().first, false);

  CoreShares shares;
  const auto consider = [&](sched::NodeIndex index, Heed heed, bool heed_jobs) {
    const Node& node = *state_.configured_nodes[index];
    if (is_done(shares) || shares.contains(index) || node.is_down() || node.is_drained() ||
        node.spec->initial_state() == pb::NodeSpec::FUTURE) {
      return;
    }
    if (const std::uint32_t cores = wanted(index, spare_cores(index, heed, heed_jobs))) shares[index] = cores;
  };
  for (const sched::NodeIndex node : first)
    consider(node, may_overlap_ ? Heed::none : Heed::exclusive, passes.back().second);
  for (const auto& [heed, heed_jobs] : passes) {
    for (const sched::Bucket& bucket : state_.scheduler->inventory().buckets()) {
      const sched::NodeSet nodes = bucket.nodes & pool;
      for (auto node = nodes.find_first(); node != sched::NodeSet::npos && !is_done(shares);
           node = nodes.find_next(node)) {
        consider(node, heed, heed_jobs);
      }
    }
  }
  return shares;
}

Result<> Availability::check(const sched::Reservation& wanted, const CoreShares& had) const {
  const Heed heed = may_overlap_ ? Heed::none : Heed::exclusive;
  const CoreShares shares = core_shares(state_, wanted);
  for (const auto& share : shares) {
    if (spare_cores(share.first, heed, false) >= share.second) continue;
    const Reservation* rival = *std::ranges::find_if(rivals_, [&](const Reservation* other) {
      return heeds(heed, *other) && other->held.nodes[share.first];
    });
    return fail(Fault::reservation_overlap, "{} has {} then; Flags=OVERLAP shares it", rival->name(),
                state_.configured_nodes[share.first]->name());
  }
  if (!model::has_any_flag(record_, pb::Reservation::IGNORE_JOBS)) {
    for (const auto& [node, cores] : shares) {
      if ((had.contains(node) && had.at(node) >= cores) || spare_cores(node, heed, true) >= cores) continue;
      return fail(Fault::nodes_busy, "job {} may still be running on {} then; Flags=IGNORE_JOBS lets it",
                  model::job_label(jobs_in_the_way(node, heed)[0]->record()),
                  state_.configured_nodes[node]->name());
    }
  }
  return may_overlap_ ? Result<>() : check_licenses(wanted);
}

Result<> Availability::check_licenses(const sched::Reservation& wanted) const {
  for (const sched::LicenseNeed& need : wanted.licenses) {
    std::uint64_t taken = 0;
    for (const Reservation* rival : rivals_) {
      const auto held = std::ranges::find(rival->held.licenses, need.license, &sched::LicenseNeed::license);
      if (held != rival->held.licenses.end() && heeds(Heed::exclusive, *rival)) taken += held->count;
    }
    const model::License& pool = state_.scheduler->inventory().licenses()[need.license];
    if (taken + std::min(need.count, pool.count) > pool.count) {  // The pool may have shrunk since.
      return fail(Fault::invalid_license, "{} of {} asked for, and other reservations have {} of the {} then",
                  need.count, pool.name, taken, pool.count);
    }
  }
  return {};
}

}  // namespace allot::core
