// The store alone: separate jobs, from submission into indexed history, with every commit synced.
//
// Each commit submits a group of jobs, starts the group before, ends the one before that, and takes an older
// one off the queue. History follows beside it, and at the end every job is read back from it.

#include <unistd.h>

#include <atomic>
#include <ctime>
#include <filesystem>
#include <future>

#include "base/options.h"
#include "base/text.h"
#include "harness.h"
#include "store/commit_log.h"
#include "store/history.h"

namespace allot::store {
namespace {

struct Settings {
  std::uint32_t jobs = 500'000;
  std::uint32_t group = 250;
  std::uint32_t linger = 5'000;
  std::uint32_t users = 50;
  std::string parent = ".";
};

using bench::set_count;

constexpr Option<Settings> kOptions[] = {
    {{"jobs", 0, "N", "", "how many jobs in all"}, set_count<&Settings::jobs>},
    {{"group", 0, "N", "", "jobs submitted by each commit"}, set_count<&Settings::group>},
    {{"linger", 0, "N", "", "ended jobs that stay in the queue"}, set_count<&Settings::linger>},
    {{"users", 0, "N", "", "how many users take turns"}, set_count<&Settings::users>},
    {{"dir", 0, "DIR", "", "where to make the store, which is removed afterwards"},
     set_text<&Settings::parent>},
};

// What a plain `sbatch -c2 -t60 job.sh` comes to.
pb::Submission typical_submission() {
  pb::Submission submission;
  submission.set_gid(100);
  submission.set_group("users");
  submission.set_script_key(1);
  submission.set_environment_key(2);
  pb::JobRequest& request = *submission.mutable_request();
  request.set_partitions("batch");
  request.set_account("genomics");
  request.set_time_limit_minutes(60);
  request.set_requeue(true);
  request.mutable_resources()->set_cpus_per_task(2);
  pb::Invocation& invocation = *request.mutable_invocation();
  invocation.set_command("/home/someone/project/job.sh");
  invocation.set_work_dir("/home/someone/project");
  invocation.set_submit_dir("/home/someone/project");
  invocation.set_submit_host("login1");
  invocation.set_submit_line("sbatch -c2 -t60 job.sh");
  for (const char* name :
       {"AS", "CORE", "CPU", "DATA", "FSIZE", "MEMLOCK", "NOFILE", "NPROC", "RSS", "STACK"}) {
    pb::ResourceLimit& limit = *invocation.add_limits();
    limit.set_name(name);
    limit.set_soft(UINT64_MAX);
  }
  pb::Sizing& sizing = *submission.mutable_sizing();
  sizing.set_nodes(1);
  sizing.set_tasks(1);
  sizing.set_cpus(2);
  for (const char* name : {"billing", "cpu", "mem", "node"}) {
    pb::Tres& tres = *sizing.add_tres();
    tres.set_name(name);
    tres.set_count(2);
  }
  return submission;
}

class Workload {
 public:
  explicit Workload(const Settings& settings) : settings_(settings) {}

  std::uint64_t commits() const { return (settings_.jobs + settings_.linger) / settings_.group + 4; }

  const pb::Commit& commit(std::uint64_t number) {
    commit_.Clear();
    commit_.set_number(number);
    commit_.set_cluster("bench");
    const std::int64_t group = settings_.group;
    const auto each_job = [&](std::int64_t behind, const auto& change) {
      const std::int64_t first = (static_cast<std::int64_t>(number) - 1) * group - behind;
      for (std::int64_t job = std::max<std::int64_t>(first, 0); job < first + group && job < settings_.jobs;
           ++job) {
        change(static_cast<std::uint32_t>(job + 1));
      }
    };
    each_job(0, [&](std::uint32_t id) {
      put_submission(id);
      put_job(id, pb::PENDING);
    });
    each_job(group, [&](std::uint32_t id) { put_job(id, pb::RUNNING); });
    each_job(2 * group, [&](std::uint32_t id) { put_job(id, pb::COMPLETED); });
    each_job(2 * group + settings_.linger, [&](std::uint32_t id) {
      add(pb::Change::JOB, job_key(id));
      add(pb::Change::SUBMISSION, submission_key(id));
    });
    return commit_;
  }

 private:
  static std::uint64_t submission_key(std::uint32_t id) { return std::uint64_t{id} * 2; }
  static std::uint64_t job_key(std::uint32_t id) { return submission_key(id) + 1; }

  pb::Change& add(pb::Change::Kind kind, std::uint64_t key) {
    pb::Change& change = *commit_.add_changes();
    change.set_kind(kind);
    change.set_key(key);
    return change;
  }

  void put_submission(std::uint32_t id) {
    submission_.set_key(submission_key(id));
    submission_.set_uid(1000 + id % settings_.users);
    submission_.set_user("user" + std::to_string(submission_.uid()));
    submission_.mutable_request()->set_name("sample-" + std::to_string(id));
    submission_.SerializeToString(add(pb::Change::SUBMISSION, submission_.key()).mutable_value());
  }

  void put_job(std::uint32_t id, pb::JobState state) {
    const std::int64_t submitted = began_ms_ + id / 50;
    job_.Clear();
    job_.set_key(job_key(id));
    job_.set_id(id);
    job_.set_submission_key(submission_key(id));
    job_.set_rank(id);
    job_.set_state(state);
    job_.set_submit_ms(submitted);
    job_.set_eligible_ms(submitted);
    job_.set_time_limit_minutes(60);
    if (state != pb::PENDING) {
      job_.set_start_ms(submitted + 5);
      job_.set_partition("batch");
      job_.set_boot_id("3f2c9d4e-7a1b-4c58-9e60-2b8d5f71a0c3");
      pb::NodeShare& share = *job_.mutable_allocation()->add_shares();
      share.set_node("node" + std::to_string(id % 1000));
      share.set_cpus(2);
      share.set_memory_mib(2048);
    }
    if (state == pb::COMPLETED) {
      job_.set_end_ms(submitted + 10);
      job_.mutable_batch_result()->set_ended_ms(submitted + 10);
      job_.mutable_batch_result()->set_user_cpu_us(2000);
      job_.mutable_batch_result()->set_max_rss_kib(3500);
    }
    job_.SerializeToString(add(pb::Change::JOB, job_.key()).mutable_value());
  }

  const Settings& settings_;
  const std::int64_t began_ms_ = to_ms(wall_clock() - std::chrono::days{1});
  pb::Submission submission_ = typical_submission();
  pb::JobRecord job_;
  pb::Commit commit_;
};

double seconds_on(clockid_t clock) {
  timespec now{};
  clock_gettime(clock, &now);
  return static_cast<double>(now.tv_sec) + static_cast<double>(now.tv_nsec) / 1e9;
}

struct Progress {
  static constexpr std::uint64_t kAbandoned = UINT64_MAX;
  std::atomic<std::uint64_t> appended = 0;
  std::atomic<std::uint64_t> in_history = 0;
};

Result<> append_all(CommitLog& log, Workload& workload, Progress& progress) {
  for (std::uint64_t number = 1; number <= workload.commits(); ++number) {
    ALLOT_TRY(log.append(workload.commit(number)));
    progress.appended = number;
    progress.appended.notify_one();
    ALLOT_TRY(log.compact(CommitNumber{progress.in_history.load()}));
  }
  return {};
}

Result<> follow(HistoryWriter& history, std::uint64_t commits, Progress& progress) {
  while (progress.in_history < commits && progress.appended != Progress::kAbandoned) {
    progress.appended.wait(progress.in_history);
    ALLOT_ASSIGN(const CommitNumber cursor, history.advance());
    progress.in_history = raw(cursor);
  }
  return {};
}

Result<> verify(const std::string& directory, std::uint32_t jobs) {
  ALLOT_ASSIGN(const auto reader, HistoryReader::open(directory));
  pb::HistoryQuery query;
  query.mutable_filter()->add_states(pb::COMPLETED);
  std::int64_t found = 0;
  do {
    ALLOT_ASSIGN(const pb::JobPage page, reader->query(query, wall_clock()));
    found += page.jobs_size();
    query.set_cursor(page.history_cursor());
  } while (!query.cursor().empty());
  if (found != jobs) return fail("history holds {} completed jobs, not {}", found, jobs);
  return {};
}

Result<> measure(const Settings& settings, const std::string& directory) {
  ALLOT_ASSIGN(const auto log, CommitLog::open(directory));
  ALLOT_TRY(log->recover([](auto&&...) { return Result<>(); }));
  ALLOT_ASSIGN(const auto history, HistoryWriter::open(directory));
  Workload workload(settings);
  Progress progress;

  const double began = seconds_on(CLOCK_MONOTONIC);
  auto follower =
      std::async(std::launch::async, follow, std::ref(*history), workload.commits(), std::ref(progress));
  const Result<> appended = append_all(*log, workload, progress);
  const double logged = seconds_on(CLOCK_MONOTONIC) - began;
  if (!appended) progress.appended = Progress::kAbandoned;
  progress.appended.notify_one();
  ALLOT_TRY(follower.get());
  ALLOT_TRY(appended);
  const double elapsed = seconds_on(CLOCK_MONOTONIC) - began;
  const double log_cpu = seconds_on(CLOCK_THREAD_CPUTIME_ID);
  const double history_cpu = seconds_on(CLOCK_PROCESS_CPUTIME_ID) - log_cpu;

  ALLOT_TRY(verify(directory, settings.jobs));
  fmt::print("{} jobs in {} synced commits, {:.2f} s: {:.0f} jobs/s\n", settings.jobs, workload.commits(),
             elapsed, settings.jobs / elapsed);
  fmt::print("History finished {:.2f} s after the log\n", elapsed - logged);
  fmt::print("CPU a job: {:.1f} us to make and log its records, {:.1f} us in history\n",
             log_cpu * 1e6 / settings.jobs, history_cpu * 1e6 / settings.jobs);
  return {};
}

Result<> run(const Settings& settings) {
  return bench::in_scratch_folder(settings.parent,
                                  [&](const std::string& folder) { return measure(settings, folder); });
}

}  // namespace
}  // namespace allot::store

int main(int argc, char** argv) {
  using namespace allot;
  return bench::run_main({argv, argv + argc}, OptionTable<store::Settings>(store::kOptions), store::run);
}
