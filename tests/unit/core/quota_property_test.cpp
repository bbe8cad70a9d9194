// Random jobs, limits and restarts on a cluster that is never short of room. No start may break a limit, and
// no job may wait unless one holds it back. The limits are worked out here from the queue alone.

#include <map>
#include <random>

#include <gtest/gtest.h>

#include "base/task_set.h"
#include "model/job_facts.h"
#include "unit/core/scenario.h"

namespace allot::core::quota_test {
namespace {

constexpr std::string_view kSite = R"(
AccountingStorageEnforce=limits,qos
DefMemPerCPU=1
NodeName=n[1-4] CPUs=512 RealMemory=1000
PartitionName=main Nodes=ALL Default=YES
PartitionName=side Nodes=ALL QOS=side
)";

enum class Counted { jobs, cpus, nodes, cpu_minutes, submitted };
enum class Among { all, user, account };

struct Kind {
  std::string_view key;
  Counted counted;
  Among among;
  int most;
  bool is_for_associations;
  bool is_for_qos;
  std::string_view outranks;  // The association's key that it stands in for, if that is another.
};

constexpr Kind kKinds[] = {
    {"GrpJobs=", Counted::jobs, Among::all, 6, true, true},
    {"GrpSubmitJobs=", Counted::submitted, Among::all, 25, true, true},
    {"GrpTRES=cpu=", Counted::cpus, Among::all, 14, true, true},
    {"GrpTRES=node=", Counted::nodes, Among::all, 3, true, false},
    {"GrpTRESRunMins=cpu=", Counted::cpu_minutes, Among::all, 200, true, true},
    {"MaxJobs=", Counted::jobs, Among::user, 3, true, false},
    {"MaxSubmitJobs=", Counted::submitted, Among::user, 10, true, false},
    {"MaxJobsPerUser=", Counted::jobs, Among::user, 4, false, true, "MaxJobs="},
    {"MaxJobsPerAccount=", Counted::jobs, Among::account, 4, false, true},
    {"MaxSubmitJobsPerUser=", Counted::submitted, Among::user, 10, false, true, "MaxSubmitJobs="},
    {"MaxTRESPerUser=cpu=", Counted::cpus, Among::user, 8, false, true},
    {"MaxTRESPerAccount=cpu=", Counted::cpus, Among::account, 8, false, true},
};

struct Seen {
  std::pair<std::uint64_t, std::uint32_t> attempt;
  std::uint32_t id = 0;
  pb::JobState state = pb::PENDING;
  std::string user;
  std::string account;
  std::vector<std::string> qos;  // In order of precedence.
  std::string node;
  double cpus = 0;
  double minutes = 0;  // Left.
  double tasks = 1;
};

struct InForce {
  const Kind* kind = nullptr;
  std::string holder;
  int value = 0;
  std::function<bool(const Seen&)> covers;

  bool operator==(const InForce& other) const { return kind == other.kind && holder == other.holder; }
};

double use_by(const std::vector<const Seen*>& jobs, const InForce& limit) {
  std::set<std::string> nodes;
  double sum = 0;
  for (const Seen* job : jobs) {
    if (!limit.covers(*job)) continue;
    const Counted counted = limit.kind->counted;
    if (counted == Counted::nodes) sum += nodes.insert(job->node).second ? 1 : 0;
    if (counted == Counted::jobs) sum += 1;
    if (counted == Counted::submitted) sum += job->tasks;
    if (counted == Counted::cpus) sum += job->cpus;
    if (counted == Counted::cpu_minutes) sum += job->cpus * job->minutes;
  }
  return sum;
}

bool breaks(std::vector<const Seen*> others, const Seen& job, const InForce& limit) {
  constexpr double kRounding = 1e-6;
  others.push_back(&job);
  return use_by(others, limit) > limit.value + kRounding;
}

class RandomQuotas {
 public:
  explicit RandomQuotas(unsigned seed) : random_(seed) {
    for (const char* line :
         {"add qos fast,side", "add account east,west qos=normal,fast", "add account a,b parent=east",
          "add user user1000,user1001 account=a,b defaultaccount=a"})
      EXPECT_EQ(tell(std::string("sacctmgr ") + line), "");
  }

  void step() {
    const int roll = pick(100);
    if (roll < 40) {
      submit();
    } else if (roll < 55) {
      set_limit();
    } else if (roll < 58) {
      const std::string account = one_of({"a", "b"});
      tell(fmt::format("sacctmgr modify account {} set parent={}", account,
                       parents_[account] = parents_[account] == "east" ? "west" : "east"));
    } else if (roll < 62) {
      tell("restart");
    } else if (roll < 70) {
      tell(fmt::format("pass 0:{}", 1 + pick(50)));
    } else if (!jobs_.empty()) {
      const Seen& job = jobs_.at(pick(static_cast<int>(jobs_.size())));
      const bool runs = job.state == pb::RUNNING;
      tell(fmt::format("{} {}", runs ? one_of({"finish", "finish", "cancel", "requeue"}) : "cancel", job.id));
    }
    check();
  }

  const std::string& log() const { return log_; }
  int waits() const { return waits_; }

 private:
  int pick(int count) { return static_cast<int>(random_() % static_cast<unsigned>(count)); }
  std::string one_of(const std::vector<std::string>& all) {
    return all.at(pick(static_cast<int>(all.size())));
  }

  std::string tell(const std::string& line) {
    log_ += "> " + line + "\n";
    return play(cluster_, line);
  }

  void set_limit() {
    const Kind& kind = kKinds[pick(std::size(kKinds))];
    const bool is_qos = !kind.is_for_associations || (kind.is_for_qos && pick(3) == 0);
    const std::string holder =
        is_qos ? one_of({"fast", "side", "normal"}) : one_of({"a", "b", "east", "west"});
    const int value = pick(4) == 0 ? -1 : 1 + pick(kind.most);
    tell(fmt::format("sacctmgr modify {} {} set {}{}", is_qos ? "qos" : "account", holder, kind.key, value));
    values_[{holder, kind.key}] = value;
  }

  void submit() {
    const int uid = 1000 + pick(2);
    const bool is_aside = pick(3) == 0;
    Seen job{.user = fmt::format("user{}", uid),
             .account = one_of({"a", "b"}),
             .qos = {one_of({"normal", "fast"})}};
    const int tasks = pick(4) == 0 ? 3 : 1;
    job.tasks = tasks;
    const std::string printed =
        tell(fmt::format("as {} submit account={} qos={} partition={} cpus={} time={} nodelist=n{}{}", uid,
                         job.account, job.qos[0], is_aside ? "side" : "main", 1 + pick(4), 20 + pick(20),
                         1 + pick(4), tasks > 1 ? " array=1-3" : ""));
    if (is_aside) job.qos.insert(job.qos.begin(), "side");
    std::vector<const Seen*> all;
    all.reserve(jobs_.size());
    for (const Seen& each : jobs_) all.push_back(&each);
    const bool is_too_many = std::ranges::any_of(limits_of(job), [&](const InForce& limit) {
      return limit.kind->counted == Counted::submitted && breaks(all, job, limit);
    });
    ASSERT_EQ(printed.starts_with("Job violates"), is_too_many) << printed;
  }

  std::vector<InForce> limits_of(const Seen& job) {
    std::vector<InForce> found;
    std::set<std::string_view> decided;
    const auto value_of = [&](const std::string& holder, const Kind& kind) {
      return values_.try_emplace({holder, kind.key}, -1).first->second;
    };
    for (const std::string& qos : job.qos) {
      for (const Kind& kind : kKinds) {
        if (value_of(qos, kind) < 0 ||
            !decided.insert(kind.outranks.empty() ? kind.key : kind.outranks).second)
          continue;
        found.push_back({&kind, qos, value_of(qos, kind), [&job, &kind, qos](const Seen& other) {
                           return std::ranges::count(other.qos, qos) > 0 &&
                                  (kind.among != Among::user || other.user == job.user) &&
                                  (kind.among != Among::account || other.account == job.account);
                         }});
      }
    }
    for (const std::string& account : {job.account, parents_[job.account]}) {
      for (const Kind& kind : kKinds) {
        if (value_of(account, kind) < 0 || decided.contains(kind.key)) continue;
        if (kind.among == Among::user) decided.insert(kind.key);
        found.push_back(
            {&kind, account, value_of(account, kind), [this, &job, &kind, account](const Seen& other) {
               if (kind.among == Among::user) return other.user == job.user && other.account == job.account;
               return other.account == account || parents_[other.account] == account;
             }});
      }
    }
    return found;
  }

  std::vector<Seen> unfinished_jobs() {
    const pb::JobPage page = cluster_.queue();
    std::vector<Seen> jobs;
    for (const pb::JobRecord& record : page.jobs()) {
      if (!model::is_active(record.state())) continue;
      const pb::Submission& submission =
          *std::ranges::find(page.submissions(), record.submission_key(), &pb::Submission::key);
      const pb::JobRequest& request = submission.request();
      const Time end = model::end_time(record, cluster_.now())
                           .value_or(cluster_.now() + std::chrono::minutes{record.time_limit_minutes()});
      Seen& job = jobs.emplace_back(Seen{{record.key(), record.attempt()},
                                         record.id(),
                                         record.state(),
                                         submission.user(),
                                         request.account(),
                                         {request.qos()}});
      if (request.partitions() == "side") job.qos.insert(job.qos.begin(), "side");
      job.node = request.resources().required_nodes();
      job.cpus = request.resources().cpus_per_task();
      job.minutes = std::chrono::duration<double, std::ratio<60>>(end - cluster_.now()).count();
      if (record.has_array_tasks()) job.tasks = TaskSet::parse(record.array_tasks()).value().size();
    }
    return jobs;
  }

  // Those that started in this step are held only to what they share with each other.
  void check_start(const Seen& job, const std::vector<const Seen*>& running) {
    for (const InForce& limit : limits_of(job)) {
      std::vector<const Seen*> others = running;
      std::erase_if(others, [&](const Seen* other) {
        return other == &job ||
               (!started_.contains(other->attempt) && std::ranges::count(limits_of(*other), limit) == 0);
      });
      ASSERT_FALSE(limit.kind->counted != Counted::submitted && breaks(others, job, limit))
          << "job " << job.id << " broke " << limit.kind->key << limit.value << " of " << limit.holder;
    }
  }

  void check() {
    jobs_ = unfinished_jobs();
    std::vector<const Seen*> running;
    for (const Seen& job : jobs_) {
      if (job.state == pb::RUNNING) running.push_back(&job);
    }
    for (const Seen& job : jobs_) {
      if (job.state == pb::RUNNING) {
        if (!started_.contains(job.attempt)) check_start(job, running);
        continue;
      }
      ++waits_;
      ASSERT_TRUE(std::ranges::any_of(limits_of(job),
                                      [&](const InForce& limit) {
                                        return limit.kind->counted != Counted::submitted &&
                                               breaks(running, job, limit);
                                      }))
          << "job " << job.id << " waits, and no limit holds it back";
    }
    for (const Seen* job : running) started_.insert(job->attempt);
  }

  std::mt19937 random_;
  ModelCluster cluster_{std::string(kSite)};
  std::map<std::string, std::string> parents_{{"a", "east"}, {"b", "east"}};
  std::map<std::pair<std::string, std::string_view>, int> values_;
  std::vector<Seen> jobs_;
  std::set<std::pair<std::uint64_t, std::uint32_t>> started_;
  std::string log_;
  int waits_ = 0;
};

TEST(Quotas, AreNeverExceededAndHoldNoJobBackNeedlessly) {
  constexpr unsigned kSeeds = 8;
  constexpr int kSteps = 200;
  int waits = 0;
  const unsigned first = static_cast<unsigned>(GTEST_FLAG_GET(random_seed)) * kSeeds;
  for (unsigned seed = first; seed < first + kSeeds; ++seed) {
    RandomQuotas site(seed);
    for (int step = 0; step < kSteps && !HasFailure(); ++step) site.step();
    ASSERT_FALSE(HasFailure()) << "seed " << seed << "\n" << site.log();
    waits += site.waits();
  }
  EXPECT_GT(waits, int{kSeeds} * kSteps);
}

}  // namespace
}  // namespace allot::core::quota_test
