#pragma once

#include <algorithm>
#include <ctime>
#include <numeric>
#include <queue>
#include <random>

#include "base/text.h"
#include "config/load.h"
#include "core/core.h"

// The core on a full cluster with a long queue, and the means to time it.
namespace allot::bench {

using namespace std::chrono_literals;
using Microseconds = std::chrono::duration<double, std::micro>;

inline constexpr std::uint32_t kNodeCpus = 64;
inline constexpr std::uint32_t kLimits[] = {60, 120, 240, 360, 480, 720, 960, 1200, 1320, 1440};

inline std::string slurm_conf(std::uint32_t nodes) {
  return fmt::format(
      "SelectTypeParameters=CR_Core_Memory\nGresTypes=gpu\nMaxJobCount=4000000\n"
      "NodeName=c[1-{0}] CPUs={3} RealMemory=256000\nNodeName=m[1-{1}] CPUs={3} RealMemory=1024000\n"
      "NodeName=g[1-{2}] CPUs={3} RealMemory=512000 Gres=gpu:8\n"
      "PartitionName=cpu Nodes=c[1-{0}],m[1-{1}] Default=YES\nPartitionName=gpu Nodes=g[1-{2}]\n",
      nodes / 10 * 7, nodes / 10, nodes / 10 * 2, kNodeCpus);
}

// A hundred requests, from a sixteenth of a node to 64 whole ones. Each comes with ten time limits.
inline std::vector<pb::JobRequest> make_requests() {
  constexpr std::pair<std::uint32_t, std::uint32_t> kCpuSizes[] = {
      {1, 4},  {1, 8},  {1, 12}, {1, 16}, {1, 20}, {1, 24}, {1, 28}, {1, 32}, {1, 40},  {1, 48},
      {1, 56}, {1, 64}, {2, 16}, {2, 32}, {2, 64}, {4, 32}, {4, 64}, {8, 64}, {16, 64}, {64, 64}};
  constexpr std::pair<std::uint32_t, std::uint32_t> kGpuSizes[] = {{1, 1}, {1, 2}, {1, 4}, {1, 8}, {16, 8}};
  std::vector<pb::JobRequest> requests;
  const auto add = [&](const char* partition, std::uint32_t nodes, std::uint32_t cpus,
                       std::uint64_t per_cpu) {
    pb::JobRequest& request = requests.emplace_back();
    request.set_name("job");
    request.set_partitions(partition);
    request.mutable_invocation()->set_work_dir("/");
    request.mutable_resources()->set_min_nodes(nodes);
    request.mutable_resources()->set_max_nodes(nodes);
    request.mutable_resources()->set_cpus_per_task(cpus);
    request.mutable_resources()->set_memory_per_cpu_mib(per_cpu);
  };
  for (const std::uint64_t memory : {1000, 2000, 3000, 4000}) {
    for (const auto& [nodes, cpus] : kCpuSizes) add("cpu", nodes, cpus, memory);
    for (const auto& [nodes, gpus] : kGpuSizes) {
      add("gpu", nodes, 8 * gpus, 2 * memory);
      requests.back().mutable_resources()->set_gres(fmt::format("gpu:{}", gpus));
    }
  }
  return requests;
}

// Unlike the wall clock, this leaves out the time that the machine gives to others. It is dearer to read.
inline Microseconds cpu_time() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

inline double quantile(std::vector<double> samples, double share) {
  if (samples.empty()) return 0;
  std::ranges::sort(samples);
  return samples[static_cast<std::size_t>(share * static_cast<double>(samples.size() - 1))];
}

struct Figures {
  std::vector<double> submissions;  // All in microseconds.
  std::vector<double> completions;
  std::vector<double> slices;
  std::vector<double> walks;
};

class LoadedCluster {
 public:
  explicit LoadedCluster(std::uint32_t nodes, std::string_view settings = {})
      : LoadedCluster(config::load_text(slurm_conf(nodes).append(settings)).value().config) {}

  // Each job is submitted by one of these or, if there are none, by root.
  void add_user(core::Caller user) { users_.push_back(std::move(user)); }

  std::size_t running() const { return ends_.size(); }

  // Starts jobs of staggered limits over half an hour, until each request has once found no room.
  void fill() {
    std::vector<pb::JobRequest> open = requests_;
    while (!open.empty()) {
      const std::size_t pick = random_() % open.size();
      const std::size_t before = running();
      now_ += Duration{30min} / (2 * nodes_);
      const std::uint32_t id = submit(with_limit(open[pick], 60 + 30 * (random_() % 47)));
      catch_up();
      if (running() > before) continue;
      pb::Request cancel;
      cancel.mutable_job_action()->set_verb(pb::JobAction::CANCEL);
      cancel.mutable_job_action()->mutable_filter()->add_jobs()->set_id(id);
      core_.answer(caller_, cancel, {}, now_);
      open.erase(open.begin() + static_cast<std::ptrdiff_t>(pick));
    }
  }

  // Returns the time that each submission took.
  std::vector<double> queue_up(std::size_t jobs) {
    std::vector<double> times;
    while (times.size() < jobs) {
      const pb::Request request = random_request();
      const Microseconds began = cpu_time();
      handle([&] { submit(request); });
      times.push_back((cpu_time() - began).count());
    }
    catch_up();
    return times;
  }

  // The same at one stroke. In an order other than arrival, many a job would otherwise call for a new plan.
  void load(std::size_t jobs) {
    for (std::size_t count = 1; count <= jobs; ++count) {
      submit(random_request());
      core_.take_changes();
    }
    catch_up();
  }

  // Submissions and completions alternate, `gap` apart. The job that ends is the one that was due next.
  Figures turn_over(std::uint32_t count, Duration gap) {
    Figures figures;
    while (figures.completions.size() < count) {
      run_until(now_ + gap, figures);
      const pb::Request request = random_request();
      figures.submissions.push_back(handle([&] { submit(request); }));
      run_until(now_ + gap, figures);
      figures.completions.push_back(complete_one());
    }
    return figures;
  }

  // Lets time pass with no event.
  Figures rest(Duration time) {
    Figures figures;
    run_until(now_ + time, figures);
    return figures;
  }

  // As root. Returns the time that it took.
  double ask(const pb::Request& request) {
    return handle([&] {
      const pb::Reply reply = core_.answer(caller_, request, {}, now_).value();
      if (reply.has_failure()) fmt::print(stderr, "{}\n", reply.failure().message());
      ALLOT_ASSERT(!reply.has_failure());
    });
  }

  // From now on, jobs come in one shape.
  void keep_one_shape() { has_one_shape_ = true; }

  // `allot why` for the job so many before the last submitted, or else `allot why --idle`.
  double explain(std::optional<std::size_t> place) {
    pb::Request request;
    pb::WhyQuery& query = *request.mutable_why_query();
    if (place) query.mutable_job()->set_id(static_cast<std::uint32_t>(limits_.size() - *place));
    const Microseconds began = cpu_time();
    core_.answer(caller_, request, {}, now_);
    return (cpu_time() - began).count();
  }

 private:
  struct End {
    Time at;
    std::string node;
    pb::StepReport report;

    bool operator<(const End& other) const { return at > other.at; }
  };

  explicit LoadedCluster(const model::Config& config)
      : core_({config, {kRoot}}), nodes_(config.nodes.size()) {
    core_.restored(now_);
    core_.take_charge(now_);
    for (const pb::NodeSpec& node : config.nodes) {
      pb::NodeReport report;
      report.set_name(node.name());
      report.mutable_hardware()->set_cpus(node.cpus());
      report.mutable_hardware()->set_memory_mib(node.memory_mib());
      core_.node_registered(report, now_);
    }
  }

  static pb::Request with_limit(const pb::JobRequest& job, std::uint32_t minutes) {
    pb::Request request;
    request.mutable_submit()->set_script("#!/bin/sh\n");
    *request.mutable_submit()->mutable_request() = job;
    request.mutable_submit()->mutable_request()->set_time_limit_minutes(minutes);
    return request;
  }

  double complete_one() {
    const End end = ends_.top();
    ends_.pop();
    return handle([&] { core_.step_reported(end.node, end.report, now_); });
  }

  pb::Request random_request() {
    if (has_one_shape_) return with_limit(requests_.front(), kLimits[0]);
    const pb::JobRequest& job = requests_[random_() % requests_.size()];
    return with_limit(job, kLimits[random_() % std::size(kLimits)]);
  }

  std::uint32_t submit(const pb::Request& request) {
    const core::Caller& user = users_.empty() ? caller_ : users_[random_() % users_.size()];
    const pb::Reply reply = core_.answer(user, request, {}, now_).value();
    ALLOT_ASSERT(reply.has_submitted());
    limits_.push_back(request.submit().request().time_limit_minutes());
    return reply.submitted().job_id();
  }

  // As the controller does for each event: tell the core, let it work for a slice, and take what it gives.
  double handle(const auto& event) {
    const auto began = std::chrono::steady_clock::now();
    event();
    core_.advance(now_);
    const pb::Commit commit = core_.take_changes();
    const std::vector<core::Effect> effects = core_.take_effects();
    const Microseconds took = std::chrono::steady_clock::now() - began;
    for (const core::Effect& effect : effects) {
      if (const auto* start = std::get_if<core::LaunchEffect>(&effect)) launch(start->decoded());
    }
    return took.count();
  }

  // A job runs for 50% to 99% of its limit.
  void launch(const pb::Launch& order) {
    const Duration limit = std::chrono::minutes{limits_[order.job_id() - 1]};
    End end{now_ + limit * static_cast<int>(5000 + random_() % 4900) / 10'000, order.node()};
    *end.report.mutable_ref() = order.ref();
    end.report.mutable_result();
    ends_.push(std::move(end));
  }

  void catch_up() {
    for (; core_.next_wake() <= now_ + 1s; handle([] {})) now_ = std::max(now_, core_.next_wake());
  }

  void run_until(Time time, Figures& figures) {
    while (core_.next_wake() <= time) {
      now_ = std::max(now_, core_.next_wake());
      const auto first = static_cast<std::ptrdiff_t>(figures.slices.size());
      while (core_.next_wake() <= now_) {
        const Microseconds began = cpu_time();
        handle([] {});
        figures.slices.push_back((cpu_time() - began).count());
      }
      if (std::ssize(figures.slices) > first + 1)
        figures.walks.push_back(std::reduce(figures.slices.begin() + first, figures.slices.end()));
    }
    now_ = std::max(now_, time);
  }

  core::Core core_;
  std::size_t nodes_;
  std::vector<core::Caller> users_;
  Time now_ = from_ms(1'900'000'000'000);
  core::Caller caller_{kRoot, Gid{0}, {"login", model::CertificateRole::admin}, "root", "root"};
  std::vector<pb::JobRequest> requests_ = make_requests();
  std::vector<std::uint32_t> limits_;  // By job id, less one.
  std::priority_queue<End> ends_;
  bool has_one_shape_ = false;
  std::mt19937 random_{1};
};

inline void show(std::string_view name, const std::vector<double>& samples, double unit,
                 std::string_view in) {
  fmt::print("    {:<11}{:>8} timed: median {:.1f}, 99th percentile {:.1f}, most {:.1f} {}\n", name,
             samples.size(), quantile(samples, 0.5) / unit, quantile(samples, 0.99) / unit,
             quantile(samples, 1) / unit, in);
}

inline void show(std::string_view heading, const Figures& figures) {
  fmt::print("  {}\n", heading);
  show("submission", figures.submissions, 1, "us");
  show("completion", figures.completions, 1, "us");
  show("slice", figures.slices, 1000, "ms");
  show("replanning", figures.walks, 1000, "ms");
}

}  // namespace allot::bench
