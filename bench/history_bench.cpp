// Questions put to a large history. The jobs go through the commit log and the history writer as they end.
//
// A few users run most of the jobs. Each has some habits: an account, a partition, a QOS and a size. Jobs
// last from 10 s to 12 h, evenly on a logarithmic scale, and one habit in eight takes GPUs.

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <random>

#include "base/options.h"
#include "base/text.h"
#include "harness.h"
#include "store/commit_log.h"
#include "store/history.h"

namespace allot::store {
namespace {

using Clock = std::chrono::steady_clock;
using std::chrono::days;
using std::chrono::hours;

constexpr std::uint32_t kJobsInACommit = 2000;
constexpr std::uint32_t kCommitsTakenInAtOnce = 10;
constexpr std::uint32_t kHabits = 6;
constexpr std::uint32_t kUsersInAnAccount = 10;
constexpr std::uint32_t kDepartments = 25;
constexpr std::uint32_t kCpusOnANode = 64;
constexpr std::uint32_t kNodes = 20'000;

struct Settings {
  std::uint32_t jobs = 1'000'000;
  std::uint32_t users = 5000;
  std::uint32_t days = 30;
  std::string parent = ".";
  std::string kept;
};

using bench::set_count;

constexpr Option<Settings> kOptions[] = {
    {{"jobs", 0, "N", "", "how many ended jobs"}, set_count<&Settings::jobs>},
    {{"users", 0, "N", "", "how many users; there is an account for each ten"}, set_count<&Settings::users>},
    {{"days", 0, "N", "", "over how many days the jobs end"}, set_count<&Settings::days>},
    {{"dir", 0, "DIR", "", "where to make the store, which is removed afterwards"},
     set_text<&Settings::parent>},
    {{"keep", 0, "DIR", "", "make it in this folder and leave it, or use the one that is there"},
     set_text<&Settings::kept>},
};

// The same for the same arguments.
std::uint32_t choice(std::uint32_t user, std::uint32_t habit, std::uint32_t aspect, std::uint32_t among) {
  std::uint64_t mixed = ((std::uint64_t{user} << 32) + (habit << 8) + aspect + 1) * 0x9E3779B97F4A7C15U;
  mixed = (mixed ^ (mixed >> 31)) * 0xBF58476D1CE4E5B9U;
  return static_cast<std::uint32_t>((mixed >> 32) % among);
}

class Workload {
 public:
  Workload(const Settings& settings, Time end) : settings_(settings), begin_(end - days{settings.days}) {}

  double cpu_seconds() const { return cpu_ms_ / 1000; }

  // Every job leaves the state in the commit that makes it, so a controller finds only history.
  const pb::Commit& commit(std::uint64_t number, std::uint32_t first_id, std::uint32_t last_id) {
    commit_.Clear();
    commit_.set_number(number);
    commit_.set_cluster("bench");
    commit_.set_time_ms(to_ms(begin_ - days{1}));
    if (number == 1) describe_site();
    use_up_keys_through(last_id);
    for (std::uint32_t id = first_id; id <= last_id; ++id) add_job(id);
    return commit_;
  }

 private:
  std::uint32_t accounts() const { return settings_.users / kUsersInAnAccount + 1; }
  double uniform() { return std::uniform_real_distribution()(random_); }

  void pass_through(pb::Change::Kind kind, std::uint64_t key, const google::protobuf::MessageLite& record) {
    for (const bool is_removal : {false, true}) {
      pb::Change& change = *commit_.add_changes();
      change.set_kind(kind);
      change.set_key(key);
      if (!is_removal) record.SerializeToString(change.mutable_value());
    }
  }

  void use_up_keys_through(std::uint32_t id) {
    pb::Counters counters;
    counters.set_next_key(std::uint64_t{id} * 2 + 2);
    pb::Change& change = *commit_.add_changes();
    change.set_kind(pb::Change::COUNTERS);
    change.set_key(0);
    counters.SerializeToString(change.mutable_value());
  }

  void add_account(std::uint32_t id, const std::string& name, std::uint32_t parent) {
    pb::RegistryEntry entry;
    pb::Association& association = *entry.mutable_association();
    association.set_id(id);
    association.set_cluster("bench");
    association.set_account(name);
    association.set_parent_id(parent);
    pass_through(pb::Change::REGISTRY, id, entry);
  }

  void describe_site() {
    add_account(1, "root", 0);
    for (std::uint32_t n = 0; n < kDepartments; ++n) add_account(2 + n, fmt::format("department{}", n), 1);
    for (std::uint32_t n = 0; n < accounts(); ++n)
      add_account(2 + kDepartments + n, fmt::format("project{}", n), 2 + n % kDepartments);
    pb::Inventory inventory;
    pb::Inventory::Group& group = *inventory.add_groups();
    group.set_nodes(fmt::format("node[1-{}]", kNodes));
    for (const char* name : {"billing", "cpu", "gres/gpu"}) {
      pb::Tres& tres = *group.add_tres();
      tres.set_name(name);
      tres.set_count(kCpusOnANode);
    }
    pass_through(pb::Change::INVENTORY, 0, inventory);
  }

  void add_job(std::uint32_t id) {
    const auto user = static_cast<std::uint32_t>(std::pow(uniform(), 3) * settings_.users);
    const auto habit = static_cast<std::uint32_t>(random_() % kHabits);
    const std::uint32_t cpus = 1U << choice(user, habit, 0, 8);
    submission_.set_key(std::uint64_t{id} * 2);
    submission_.set_uid(10'000 + user);
    submission_.set_user(fmt::format("user{}", user));
    submission_.mutable_sizing()->set_cpus(cpus);
    pb::JobRequest& request = *submission_.mutable_request();
    request.set_name(fmt::format("sample-{}", id));
    request.set_account(fmt::format("project{}", choice(user, habit % 2, 1, accounts())));
    request.set_partitions(fmt::format("partition{}", choice(user, habit, 2, 4)));
    request.set_qos(fmt::format("qos{}", choice(user, habit, 3, 3)));
    request.mutable_invocation()->set_work_dir(fmt::format("/home/user{}/project", user));
    pass_through(pb::Change::SUBMISSION, submission_.key(), submission_);

    const std::int64_t length = Duration{days{settings_.days}}.count();
    const auto lasted = static_cast<std::int64_t>(10'000 * std::pow(4320, uniform()));
    job_.Clear();
    job_.set_key(submission_.key() + 1);
    job_.set_id(id);
    job_.set_submission_key(submission_.key());
    job_.set_state(pb::COMPLETED);
    job_.set_end_ms(to_ms(begin_) + length * (id - 1) / settings_.jobs);
    job_.set_start_ms(job_.end_ms() - lasted);
    job_.set_submit_ms(job_.start_ms() - static_cast<std::int64_t>(uniform() * 600'000));
    job_.set_eligible_ms(job_.submit_ms());
    job_.set_partition(request.partitions());
    job_.mutable_batch_result()->set_ended_ms(job_.end_ms());
    job_.mutable_batch_result()->set_user_cpu_us(static_cast<std::uint64_t>(lasted) * cpus * (id % 1000));
    job_.mutable_batch_result()->set_max_rss_kib(id % 1'000'000);
    for (std::uint32_t placed = 0; placed < cpus; placed += kCpusOnANode)
      add_share(std::min(cpus, kCpusOnANode), choice(user, habit, 4, 8) == 0);
    pass_through(pb::Change::JOB, job_.key(), job_);
    cpu_ms_ += static_cast<double>(lasted * cpus);
  }

  void add_share(std::uint32_t cpus, bool with_gpu) {
    pb::NodeShare& share = *job_.mutable_allocation()->add_shares();
    share.set_node(fmt::format("node{}", 1 + random_() % kNodes));
    share.set_cpus(cpus);
    share.set_memory_mib(100 + random_() % 8000);
    if (!with_gpu) return;
    share.add_gres()->set_name("gpu");
    share.mutable_gres(0)->set_count(1);
  }

  const Settings& settings_;
  const Time begin_;
  std::mt19937_64 random_{1};
  double cpu_ms_ = 0;
  pb::Submission submission_;
  pb::JobRecord job_;
  pb::Commit commit_;
};

double ms_since(Clock::time_point then) {
  return std::chrono::duration<double, std::milli>(Clock::now() - then).count();
}

Result<> fill(const Settings& settings, const std::string& directory, Workload& workload) {
  ALLOT_ASSIGN(const auto log, CommitLog::open(directory));
  ALLOT_TRY(log->recover([](auto&&...) { return Result<>(); }));
  ALLOT_ASSIGN(const auto history, HistoryWriter::open(directory));
  const Clock::time_point began = Clock::now();
  CommitNumber cursor{};
  for (std::uint32_t number = 1, done = 0; done < settings.jobs; ++number) {
    const std::uint32_t last = done + std::min(kJobsInACommit, settings.jobs - done);
    ALLOT_TRY(log->append(workload.commit(number, done + 1, last)));
    done = last;
    while (raw(cursor) < number && (number % kCommitsTakenInAtOnce == 0 || done == settings.jobs)) {
      ALLOT_ASSIGN(cursor, history->advance());
    }
    ALLOT_TRY(log->compact(cursor));
  }
  fmt::print("{} jobs of {} users over {} days: written in {:.0f} s, {} MB\n", settings.jobs, settings.users,
             settings.days, ms_since(began) / 1000,
             std::filesystem::file_size(directory + "/history.db") / 1'000'000);
  return {};
}

Result<> time_lookups(HistoryReader& reader, std::uint32_t jobs, Time now) {
  constexpr std::size_t kLookups = 1000;
  std::mt19937 random(2);
  std::vector<double> times;
  while (times.size() < kLookups) {
    pb::HistoryQuery query;
    query.set_with_steps(true);
    query.mutable_filter()->add_jobs()->set_id(static_cast<std::uint32_t>(1 + random() % jobs));
    const Clock::time_point began = Clock::now();
    ALLOT_ASSIGN(const pb::JobPage page, reader.query(query, now));
    times.push_back(ms_since(began));
    if (page.jobs_size() != 1) return fail("job {} was not found", query.filter().jobs(0).id());
  }
  std::ranges::sort(times);
  fmt::print("sacct -j: median {:.2f} ms, 99th percentile {:.2f} ms, worst {:.2f} ms of {}\n",
             times[kLookups / 2], times[kLookups * 99 / 100], times.back(), kLookups);
  return {};
}

// The month begins at a midnight that is not UTC's, so that it takes hourly totals at both ends.
Result<> time_reports(HistoryReader& reader, Time now) {
  using Query = pb::UsageQuery;
  struct Case {
    std::string_view name;
    Query::Subject subject;
    std::uint32_t grouping;
    std::vector<std::string> tres;
  };
  const Case cases[] = {
      {"cluster AccountUtilizationByUser", Query::JOBS, Query::BY_ACCOUNT | Query::BY_USER, {"cpu"}},
      {"cluster AccountUtilizationByUser -T all", Query::JOBS, Query::BY_ACCOUNT | Query::BY_USER, {}},
      {"job SizesByAccount", Query::JOBS, Query::BY_ACCOUNT | Query::BY_SIZE, {"cpu"}},
      {"cluster Utilization -T all", Query::CLUSTER, 0, {}},
  };
  for (const Case& one : cases) {
    Query query;
    query.set_subject(one.subject);
    query.set_grouping(one.grouping);
    query.mutable_tres()->Add(one.tres.begin(), one.tres.end());
    query.set_until_ms(to_ms(now - hours{7}));
    query.set_from_ms(to_ms(now - hours{7} - days{30}));
    const Clock::time_point began = Clock::now();
    ALLOT_ASSIGN(const pb::UsageReport report, reader.report(query, now));
    fmt::print("sreport {}, 30 days: {:.0f} ms, {} rows\n", one.name, ms_since(began), report.rows_size());
  }
  return {};
}

Result<> time_work_report(HistoryReader& reader, Time now) {
  pb::WorkQuery query;
  query.set_by_account(true);
  query.set_by_user(true);
  query.set_from_ms(to_ms(now - days{30}));
  const Clock::time_point began = Clock::now();
  ALLOT_ASSIGN(const pb::WorkReport report, reader.work_report(query, now));
  fmt::print("allot report, 30 days: {:.0f} ms, {} jobs\n", ms_since(began), report.total().jobs());
  return {};
}

Result<> verify(HistoryReader& reader, const Settings& settings, const Workload& workload, Time now) {
  pb::UsageQuery query;
  query.add_tres("cpu");
  ALLOT_ASSIGN(const pb::UsageReport report, reader.report(query, now));
  const bool is_right = report.rows_size() == 1 && report.rows(0).jobs() == settings.jobs &&
                        std::abs(report.rows(0).used(0) - workload.cpu_seconds()) < 1;
  return is_right ? Result<>() : fail("the totals are not those of the jobs");
}

Result<> measure(const Settings& settings, const std::string& directory) {
  const Time now = std::chrono::floor<days>(wall_clock());
  Workload workload(settings, now);
  const bool is_new = !std::filesystem::exists(directory + "/history.db");
  if (is_new) ALLOT_TRY(fill(settings, directory, workload));
  ALLOT_ASSIGN(const auto reader, HistoryReader::open(directory));
  ALLOT_TRY(time_lookups(*reader, settings.jobs, now));
  ALLOT_TRY(time_reports(*reader, now));
  ALLOT_TRY(time_work_report(*reader, now));
  return is_new ? verify(*reader, settings, workload, now) : Result<>();
}

Result<> run(const Settings& settings) {
  if (!settings.kept.empty()) return measure(settings, settings.kept);
  return bench::in_scratch_folder(settings.parent,
                                  [&](const std::string& folder) { return measure(settings, folder); });
}

}  // namespace
}  // namespace allot::store

int main(int argc, char** argv) {
  using namespace allot;
  return bench::run_main({argv, argv + argc}, OptionTable<store::Settings>(store::kOptions), store::run);
}
