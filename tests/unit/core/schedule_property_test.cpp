// Runs the scheduler on random clusters and workloads, and holds every state against brute force.

#include <bit>

#include <gtest/gtest.h>

#include "unit/core/random_parties.h"
#include "unit/core/schedule_oracle.h"

namespace allot::sched {
namespace {

struct Features {
  bool preempts = false;
  bool has_parties = false;  // With priorities and limits, which change now and then.
};

model::Config random_config(RandomSite& site, Features features) {
  model::Config config = site.config(features.preempts);
  if (!features.has_parties) return config;
  config.settings.accounts.enforce = {.associations = true, .limits = true};
  config.settings.priority.association_weight = config.settings.priority.qos_weight = 600;
  if (site.one_in(2)) config.settings.priority.age_weight = 0;
  config.settings.priority.increase_only = site.one_in(4);
  return config;
}

class RandomRun {
 public:
  RandomRun(unsigned seed, Features features)
      : site_(seed),
        config_(random_config(site_, features)),
        scheduler_(config_.settings, Inventory(config_.nodes, config_.licenses), config_.partitions,
                   parties_.policy(), now_) {
    for (NodeIndex node = 0; node < config_.nodes.size(); ++node) scheduler_.set_usable(node, true);
    for (int changes = 0; has_parties() && changes < 6; ++changes) revise_parties();
  }

  void step() {
    const Plan before = plan();
    first_started_.reset();
    const bool only_adds_room = act();
    settle();
    // A job that a limit releases may rightly come before the planned ones.
    if (only_adds_room && !preempts() && !has_parties()) expect_no_delay(before);
    expect_nothing_could_start();
    EXPECT_EQ(oracle(!preempts()).overuse(now_), "");
    expect_true_reasons();
    if (preempts()) return;
    expect_earliest_bookings();
    if (!has_parties()) expect_searches_agree();
  }

  struct Tally {
    int backfills = 0;
    int bookings = 0;
    int preemptions = 0;
    int releases = 0;  // Starts of jobs that a limit had held.
  } tally;

 private:
  struct Running final : Allotment {
    const pb::Allocation& allocation() const override { return held; }
    pb::Allocation held;
    Holding holding;
  };
  using Plan = std::map<Ticket, std::optional<Forecast>>;

  bool preempts() const { return config_.settings.preemption.by_partition; }
  bool has_parties() const { return config_.settings.accounts.enforce.limits; }
  bool is_held(JobKey job) const { return scheduler_.is_held_by_limits(waiting_.at(job)); }
  const Shape& shape_of(JobKey job) const { return *waiting_.at(job).shapes[0]; }
  JobKey any_of(const auto& jobs) {
    return std::next(jobs.begin(), site_.between(0, jobs.size() - 1))->first;
  }

  Plan plan() const {
    Plan all;
    for (const auto& [job, candidate] : waiting_)
      all[scheduler_.ticket_of(candidate, shape_of(job))] = scheduler_.planned_start(candidate);
    return all;
  }

  std::string describe(const Plan& starts) const {
    std::string text;
    for (const auto& [ticket, forecast] : starts) {
      const auto waiting = waiting_.find(ticket.job);
      text += fmt::format("job {}", raw(ticket.job));
      if (waiting != waiting_.end())
        text += " waits for " + pb::Reason::Code_Name(scheduler_.why_waiting(waiting->second).code());
      if (forecast) {
        text += fmt::format(" in {} ms on {}", (forecast->start - now_).count(),
                            node_list(forecast->placement, scheduler_.inventory()));
      }
      text += '\n';
    }
    return text;
  }

  ScheduleOracle oracle(bool with_bookings = true) const {
    ScheduleOracle known{scheduler_.inventory(), scheduler_.timeline().usable(), {}, reservations_};
    for (const auto& [job, running] : running_) known.add_holding(job, running.holding);
    for (const auto& [ticket, forecast] : with_bookings ? plan() : Plan{}) {
      if (forecast) known.add_booking(ticket, *forecast);
    }
    return known;
  }

  std::optional<Candidate> random_candidate() {
    // Limits are about jobs of one shape and of many parties.
    const bool repeats = has_parties() && last_request_ && !site_.one_in(3);
    const pb::JobRequest request = repeats ? *last_request_ : site_.request(scheduler_.inventory());
    const Party party = has_parties() ? parties_.pick() : Party{};
    auto shape = scheduler_.shape_for(request, request.partitions(),
                                      reservations_.empty() ? "" : request.reservation(), {.party = party});
    if (shape->obstacle) return std::nullopt;
    ++jobs_;
    const pb::Resources& needs = request.resources();
    if (needs.exclusive() || needs.has_gpus() || needs.max_nodes() > needs.min_nodes())
      may_get_more_.insert(JobKey{jobs_});
    last_request_ = request;
    return Candidate{
        {.job = JobKey{jobs_}, .rank = jobs_, .nice = request.nice(), .aging_since = now_, .party = party},
        {shape}};
  }

  void revise_parties() {
    const model::Revision revision = parties_.revise();
    scheduler_.note_registry_change({&revision, 1});
  }

  // Returns false if what it did may rightly delay a planned start.
  bool act() {
    const std::uint32_t dice = site_.between(1, 20);
    if (dice <= 11 && waiting_.size() < 10) {
      if (auto candidate = random_candidate())
        scheduler_.enqueue(waiting_[JobKey{jobs_}] = std::move(*candidate));
    } else if (dice <= 13 && !running_.empty()) {
      finish(any_of(running_));
    } else if (dice <= 14 && !waiting_.empty()) {
      scheduler_.dequeue(waiting_.extract(any_of(waiting_)).mapped());
    } else if (dice == 15) {
      scheduler_.set_usable(site_.between(0, config_.nodes.size() - 1), !site_.one_in(3));
      return false;
    } else if (dice == 16 && reservations_.empty()) {
      scheduler_.set_reservations(reservations_ = site_.reservations(scheduler_.inventory(), now_));
      return false;
    } else if (dice == 17 && has_parties()) {
      revise_parties();
    } else {
      pass_time();
    }
    return true;
  }

  void pass_time() {
    now_ = std::min(now_ + std::chrono::minutes{site_.between(1, 30)}, scheduler_.next_wake());
    for (const auto& [job, running] : running_) now_ = std::min(now_, running.holding.until);
    std::vector<JobKey> due;
    for (const auto& [job, running] : running_) {
      if (running.holding.until <= now_) due.push_back(job);
    }
    for (const JobKey job : due) finish(job);
  }

  void finish(JobKey job) {
    scheduler_.release(job);
    parties_.finish(job);
    running_.erase(job);
  }

  void settle() {
    while (scheduler_.next_wake() <= now_) {
      scheduler_.begin_slice();
      auto decision = scheduler_.next_decision();
      if (auto* chosen = decision ? std::get_if<Start>(&*decision) : nullptr) start(std::move(*chosen));
      if (const auto* order = decision ? std::get_if<Preempt>(&*decision) : nullptr) preempt(*order);
    }
  }

  void start(Start chosen) {
    const Shape& shape = *chosen.shape;
    const Ticket ticket = scheduler_.ticket_of(waiting_.at(chosen.job), shape);
    first_started_ = std::min(ticket, first_started_.value_or(ticket));
    ScheduleOracle known = oracle(false);
    for (const auto& [other, forecast] : plan()) {
      if (forecast && other < ticket) known.add_booking(other, *forecast);
    }
    EXPECT_TRUE(known.fits(shape, ticket, now_));
    for (const auto& [other, forecast] : plan()) {
      if (other >= ticket || is_held(other.job) || preempts()) continue;
      EXPECT_FALSE(known.fits(shape_of(other.job), other, now_, &scheduler_.usage()))
          << "job " << raw(other.job) << " was passed";
    }
    const Party party = waiting_.at(chosen.job).credentials.party;
    EXPECT_FALSE(parties_.holds(party, model::total_cpus(chosen.allocation)));
    tally.releases += static_cast<int>(once_held_.count(chosen.job));
    const bool passes_a_booking = known.uses.size() > running_.size();
    tally.backfills += passes_a_booking ? 1 : 0;

    Time until = now_ + std::chrono::minutes{chosen.minutes};
    if (shape.lane->reservation != nullptr) until = shape.lane->reservation->cut_short(now_, until);
    Running& running = running_[chosen.job];
    running.held = std::move(chosen.allocation);
    running.holding = {&running, shape.partition().spec.name(),
                       *names_.insert(shape.lane->reservation_name).first, now_, until};
    known.add_holding(chosen.job, running.holding);
    if (!preempts()) {
      EXPECT_EQ(known.overuse(now_), "") << "a start took what was booked for a job ahead of it";
    }
    scheduler_.dequeue(waiting_.extract(chosen.job).mapped());
    scheduler_.hold(chosen.job, running.holding);
    parties_.start(chosen.job, party, running.held, until);
  }

  std::uint32_t tier_of(JobKey job) const {
    return scheduler_.find_partition(running_.at(job).holding.partition)->spec.priority_tier();
  }

  void preempt(const Preempt& order) {
    ++tally.preemptions;
    const Shape& shape = shape_of(order.by);
    EXPECT_FALSE(is_held(order.by));
    std::uint32_t top_tier = 0;
    for (const JobKey victim : order.victims) top_tier = std::max(top_tier, tier_of(victim));
    EXPECT_LT(top_tier, shape.partition().spec.priority_tier());
    const Ticket ticket = scheduler_.ticket_of(waiting_.at(order.by), shape);
    if (shape.demand().max_nodes == 1 && running_.size() <= 8) {
      EXPECT_EQ(std::pair(top_tier, order.victims.size()), cheapest_victims(shape, ticket));
    }
    for (const JobKey victim : order.victims) finish(victim);
    EXPECT_TRUE(oracle().fits(shape, ticket, now_));
  }

  // The lowest top tier, and then the fewest jobs, of any subset whose going would make room.
  std::pair<std::uint32_t, std::size_t> cheapest_victims(const Shape& shape, const Ticket& ticket) const {
    std::pair<std::uint32_t, std::size_t> best{UINT32_MAX, 0};
    const ScheduleOracle all = oracle();
    for (unsigned subset = 1; subset < 1U << running_.size(); ++subset) {
      ScheduleOracle known = all;
      std::pair<std::uint32_t, std::size_t> cost{0, std::popcount(subset)};
      for (std::size_t index = 0; index < running_.size(); ++index) {
        if ((subset >> index & 1) == 0) continue;
        cost.first = std::max(cost.first, tier_of(known.uses[index].job));
        known.uses[index].nodes.clear();
      }
      if (cost < best && known.fits(shape, ticket, now_)) best = cost;
    }
    return best;
  }

  // Up to the first job whose plan has changed, nothing ahead can be to blame, so that one is no later.
  void expect_no_delay(const Plan& before) const {
    const Plan after = plan();
    auto is = after.begin();
    for (auto was = before.begin(); was != before.end() && is != after.end() && was->first == is->first;
         ++was, ++is) {
      if (first_started_ && *first_started_ < was->first) return;
      if (!was->second && !is->second) continue;
      if (!was->second) return;
      // Beyond the plan's depth, a job holds a start only for as long as it leads its partition. Nor does it
      // hold one while its reservation is closed.
      if (!is->second && std::distance(after.begin(), is) >= config_.settings.plan_depth) return;
      if (scheduler_.why_waiting(waiting_.at(is->first.job)).code() == pb::Reason::RESERVATION) return;
      ASSERT_TRUE(is->second) << describe(before) << "became\n" << describe(after);
      EXPECT_LE(is->second->start, was->second->start);
      const auto nodes = [&](const Forecast& each) {
        return node_list(each.placement, scheduler_.inventory());
      };
      if (is->second->start != was->second->start || nodes(*is->second) != nodes(*was->second)) return;
    }
  }

  void expect_nothing_could_start() const {
    const ScheduleOracle known = oracle();
    for (const auto& [ticket, forecast] : plan()) {
      EXPECT_TRUE(is_held(ticket.job) || !known.fits(shape_of(ticket.job), ticket, now_, &scheduler_.usage()))
          << "job " << raw(ticket.job);
    }
  }

  void expect_true_reasons() {
    for (const auto& [job, candidate] : waiting_) {
      SCOPED_TRACE(fmt::format("job {}", raw(job)));
      const pb::Reason reason = scheduler_.why_waiting(candidate);
      const bool must_be_held = parties_.holds(candidate.credentials.party, shape_of(job).sizing().cpus());
      EXPECT_TRUE(reason.has_limit() == must_be_held || (reason.has_limit() && may_get_more_.contains(job)));
      EXPECT_NE(reason.code(), pb::Reason::NONE);
      if (reason.has_limit()) {
        once_held_.insert(job);
        EXPECT_FALSE(scheduler_.planned_start(candidate));
      }
      Duration waited{};
      for (const auto& [code, duration] : scheduler_.waits(candidate)) {
        EXPECT_GE(duration, Duration{});
        waited += duration;
      }
      EXPECT_EQ(waited, now_ - candidate.credentials.aging_since);
    }
  }

  void expect_earliest_bookings() {
    const ScheduleOracle known = oracle();
    std::uint32_t looked_at = 0;
    for (const auto& [ticket, forecast] : plan()) {
      if (is_held(ticket.job)) continue;
      const Shape& shape = shape_of(ticket.job);
      // The window may have moved on a little since the plan was made.
      const Time latest = forecast ? forecast->start : now_ + config_.settings.plan_window * 9 / 10;
      const auto earliest = known.earliest(shape, ticket, now_ + kInstant, latest);
      if (forecast) {
        ++tally.bookings;
        EXPECT_EQ(forecast->start, earliest) << "job " << raw(ticket.job);
      } else if (looked_at < config_.settings.plan_depth && shape.waits_its_turn()) {
        EXPECT_EQ(earliest, std::nullopt) << "job " << raw(ticket.job);
      }
      ++looked_at;
    }
  }

  void expect_searches_agree() {
    const auto probe = random_candidate();
    if (!probe) return;
    const Shape& shape = *probe->shapes[0];
    const Ticket ticket = scheduler_.ticket_of(*probe, shape);
    const ScheduleOracle known = oracle();
    const bool fits_now = known.fits(shape, ticket, now_, &scheduler_.usage());
    EXPECT_EQ(scheduler_.would_start(*probe), fits_now);
    const auto expected = scheduler_.expected_start(*probe);
    EXPECT_EQ(expected ? std::optional(expected->start) : std::nullopt,
              fits_now ? now_ : known.earliest(shape, ticket, now_ + kInstant, now_ + std::chrono::days{30}));
  }

  std::set<std::string> names_;
  RandomSite site_;
  Time now_ = from_ms(1'900'000'012'345);
  model::Config config_;
  RandomParties parties_{site_, config_.settings, now_};
  Scheduler scheduler_;
  std::uint64_t jobs_ = 0;
  std::map<JobKey, Candidate> waiting_;
  std::map<JobKey, Running> running_;
  std::vector<Reservation> reservations_;
  std::optional<pb::JobRequest> last_request_;
  std::set<JobKey> may_get_more_;  // Than the least that they ask for, depending on the nodes.
  std::set<JobKey> once_held_;
  std::optional<Ticket> first_started_;  // In this step.
};

// ALLOT_TEST_SEEDS asks for a longer search.
RandomRun::Tally run_seeds(Features features) {
  const char* wanted = std::getenv("ALLOT_TEST_SEEDS");
  const unsigned seeds = wanted == nullptr ? 25 : std::stoul(wanted);
  RandomRun::Tally sum;
  for (unsigned seed = 1; seed <= seeds; ++seed) {
    RandomRun run(seed, features);
    for (int step = 0; step < 80 && !testing::Test::HasFailure(); ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      run.step();
    }
    sum = {sum.backfills + run.tally.backfills, sum.bookings + run.tally.bookings,
           sum.preemptions + run.tally.preemptions, sum.releases + run.tally.releases};
  }
  return sum;
}

TEST(RandomSchedules, AgreeWithBruteForceAndDelayNoPlannedStart) {
  const auto tally = run_seeds({});
  EXPECT_GT(tally.backfills, 25);
  EXPECT_GT(tally.bookings, 500);
}

TEST(RandomSchedules, PreemptTheFewestJobsOfTheLowestTiers) {
  EXPECT_GT(run_seeds({.preempts = true}).preemptions, 25);
}

TEST(RandomSchedules, KeepToLimitsAndPassOnlyTheJobsThatTheyHold) {
  const auto tally = run_seeds({.has_parties = true});
  EXPECT_GT(tally.releases, 50);
  EXPECT_GT(tally.bookings, 200);
}

TEST(RandomSchedules, PreemptWithinLimits) {
  EXPECT_GT(run_seeds({.preempts = true, .has_parties = true}).preemptions, 5);
}

}  // namespace
}  // namespace allot::sched
