#include "workload.h"

#include <pwd.h>
#include <sys/random.h>

#include <array>
#include <iterator>

#include <fmt/compile.h>
#include <fmt/format.h>

#include "base/version.h"

namespace allot::bench {
namespace {

constexpr std::uint32_t kTimeLimits[] = {60, 90, 120, 240, 360, 480, 720, 1440, 2880, 4320};
constexpr std::size_t kEnvironmentBytes = 2000;
constexpr std::uint64_t kNoLimit = UINT64_MAX;
constexpr std::pair<const char*, std::uint64_t> kResourceLimits[] = {
    {"AS", kNoLimit},     {"CORE", 0},      {"CPU", kNoLimit}, {"DATA", kNoLimit}, {"FSIZE", kNoLimit},
    {"MEMLOCK", 8 << 20}, {"NOFILE", 1024}, {"NPROC", 95'000}, {"RSS", kNoLimit},  {"STACK", 8 << 20},
};

// SplitMix64, which gives distinct results for distinct numbers.
std::uint64_t scramble(std::uint64_t number) {
  number = (number + 1) * 0x9e3779b97f4a7c15;
  number = (number ^ (number >> 30)) * 0xbf58476d1ce4e5b9;
  number = (number ^ (number >> 27)) * 0x94d049bb133111eb;
  return number ^ (number >> 31);
}

std::string environment_of(const passwd& account, const std::string& folder) {
  std::string text;
  const auto add = [&](std::string_view name, std::string_view value) {
    text.append(name).append("=").append(value).push_back('\0');
  };
  add("USER", account.pw_name);
  add("LOGNAME", account.pw_name);
  add("HOME", account.pw_dir);
  add("SHELL", account.pw_shell);
  add("PWD", folder);
  add("LANG", "C.UTF-8");
  add("PATH", fmt::format("{}/.local/bin:/usr/local/bin:/usr/bin:/bin", account.pw_dir));
  add("SLURM_PRIO_PROCESS", "0");
  for (std::uint64_t module = 0; text.size() < kEnvironmentBytes; ++module) {
    const std::uint64_t choice = scramble((std::uint64_t{account.pw_uid} << 8) + module);
    add(fmt::format("PACKAGE{}_ROOT", choice % 1000),
        fmt::format("/opt/software/package{}-{}.{}-{:016x}", choice % 1000, choice % 7, choice % 13, choice));
  }
  return text;
}

}  // namespace

Result<Workload::User> Workload::user_of(std::uint32_t uid, const Mix& mix) {
  const passwd* account = getpwuid(uid);
  if (account == nullptr) return fail("uid {} has no account", uid);
  const std::string folder = fmt::format("{}/projects/survey", account->pw_dir);
  const std::string work = mix.sleep_seconds > 0
                               ? fmt::format("sleep {}", mix.sleep_seconds)
                               : R"(./analyse --input "samples/$1.dat" --output "results/$1.dat")";
  return User{uid,
              account->pw_gid,
              folder,
              folder + "/analyse.sh",
              fmt::format("#!/bin/sh\n# One sample of {}'s survey.\n{}\n", account->pw_name, work),
              environment_of(*account, folder)};
}

std::vector<Workload::Shape> Workload::small_shapes() {
  std::vector<Shape> shapes;
  for (std::uint32_t cpus = 1; cpus <= 4; ++cpus) {
    for (std::uint64_t mib = 256; mib <= 6400; mib += 256) {
      Shape& shape = shapes.emplace_back(Shape{{}, fmt::format("-c{} --mem={}", cpus, mib)});
      shape.resources.set_cpus_per_task(cpus);
      shape.resources.set_memory_per_node_mib(mib);
    }
  }
  return shapes;
}

// 60 requests for part of a node, 20 for GPUs, and 20 for several nodes.
std::vector<Workload::Shape> Workload::mixed_shapes() {
  std::vector<Shape> shapes;
  for (const std::uint32_t cpus : {1, 2, 4, 8, 16, 32}) {
    for (const std::uint64_t gib : {0, 1, 2, 4, 8, 12, 16, 32, 64, 128}) {
      Shape& shape = shapes.emplace_back(Shape{{}, fmt::format("-c{}", cpus)});
      shape.resources.set_cpus_per_task(cpus);
      if (gib == 0) continue;
      shape.resources.set_memory_per_node_mib(gib * 1024);
      shape.options += fmt::format(" --mem={}G", gib);
    }
  }
  for (const std::uint32_t gpus : {1, 2, 3, 4}) {
    for (const std::uint32_t cpus : {1, 2, 4, 8, 16}) {
      Shape& shape = shapes.emplace_back(Shape{{}, fmt::format("-c{} --gres=gpu:{}", cpus, gpus)});
      shape.resources.set_cpus_per_task(cpus);
      shape.resources.set_gres(fmt::format("gpu:{}", gpus));
    }
  }
  for (const std::uint32_t nodes : {2, 3, 4, 8}) {
    for (const std::uint32_t tasks : {1, 8, 16, 32, 64}) {
      Shape& shape = shapes.emplace_back(Shape{{}, fmt::format("-N{} --ntasks-per-node={}", nodes, tasks)});
      shape.resources.set_min_nodes(nodes);
      shape.resources.set_max_nodes(nodes);
      shape.resources.set_tasks_per_node(tasks);
    }
  }
  return shapes;
}

Result<Workload> Workload::make(const Mix& mix) {
  Workload made;
  if (getrandom(&made.key_seed_, sizeof made.key_seed_, 0) < 0) return fail_errno("getrandom");
  for (std::uint32_t user = 0; user < mix.users; ++user) {
    ALLOT_ASSIGN(made.users_.emplace_back(), user_of(mix.first_uid + user, mix));
  }
  made.shapes_ = mix.small ? small_shapes() : mixed_shapes();

  made.request_.set_version(kProtocolVersion);
  made.request_.mutable_submit()->set_test_only(false);
  pb::JobRequest& job = *made.request_.mutable_submit()->mutable_request();
  job.set_name("analyse.sh");
  if (mix.tasks > 1) {
    job.set_array(fmt::format("0-{}", mix.tasks - 1));
    made.common_options_ += " --array=" + job.array();
  }
  if (mix.hold) {
    job.set_hold(true);
    made.common_options_ += " --hold";
  }
  pb::Invocation& invocation = *job.mutable_invocation();
  invocation.add_arguments();
  invocation.set_submit_host("login1");
  invocation.set_umask(022);
  for (const auto& [name, soft] : kResourceLimits) {
    pb::ResourceLimit& limit = *invocation.add_limits();
    limit.set_name(name);
    limit.set_soft(soft);
  }
  return made;
}

void Workload::describe(std::uint32_t number, pb::Relay& relay) {
  const std::uint64_t draw = scramble(number);
  const User& user = users_[(draw >> 32) % users_.size()];
  const Shape& shape = shapes_[(draw >> 16 & 0xffff) % shapes_.size()];
  const std::uint32_t minutes = kTimeLimits[(draw & 0xffff) % std::size(kTimeLimits)];

  const std::array key{scramble(key_seed_ + number), scramble(~key_seed_ - number)};
  request_.mutable_key()->assign(reinterpret_cast<const char*>(key.data()), sizeof key);
  pb::Submit& submit = *request_.mutable_submit();
  submit.mutable_script()->assign(user.script);
  submit.mutable_environment()->assign(user.environment);
  pb::JobRequest& job = *submit.mutable_request();
  *job.mutable_resources() = shape.resources;
  job.set_time_limit_minutes(minutes);

  pb::Invocation& invocation = *job.mutable_invocation();
  invocation.mutable_command()->assign(user.command);
  invocation.mutable_work_dir()->assign(user.folder);
  invocation.mutable_submit_dir()->assign(user.folder);
  invocation.set_submit_session(user.uid);
  const std::string& argument = *invocation.mutable_arguments(0) = fmt::format(FMT_COMPILE("s{}"), number);
  std::string& line = invocation.mutable_submit_line()->assign("sbatch ");
  line.append(shape.options).append(" -t").append(fmt::to_string(minutes)).append(common_options_);
  line.append(" analyse.sh ").append(argument);

  relay.set_uid(user.uid);
  relay.set_gid(user.gid);
  request_.SerializeToString(relay.mutable_request());
}

}  // namespace allot::bench
