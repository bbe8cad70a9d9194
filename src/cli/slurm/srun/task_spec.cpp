#include "cli/slurm/srun/task_spec.h"

#include <netdb.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <memory>

#include "base/text.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/srun/options.h"
#include "model/mpi.h"

namespace allot::cli::srun {
namespace {

// What an enclosing step has told this process, and would mislead the new tasks.
constexpr std::string_view kStepPrefixes[] = {
    "PMI_FD=",    "PMI_RANK=",    "PMI_SIZE=",       "PMI_JOBID=",      "PMIX_ID=",   "PMIX_NAMESPACE=",
    "PMIX_RANK=", "PMIX_SERVER_", "SLURM_CPU_BIND_", "SLURM_MEM_BIND_", "SLURM_PTY_", "SLURM_STEP_GPUS="};

// The address of this machine on the way to a node. Connecting a datagram socket sends nothing.
std::optional<std::string> own_address_towards(std::string_view node_address) {
  std::string host(node_address.substr(0, node_address.rfind(':')));
  std::erase_if(host, [](char letter) { return letter == '[' || letter == ']'; });
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_DGRAM};
  addrinfo* found = nullptr;
  if (host.empty() || getaddrinfo(host.c_str(), "9", &hints, &found) != 0) return std::nullopt;
  const std::unique_ptr<addrinfo, decltype(&freeaddrinfo)> owner(found, freeaddrinfo);
  const Fd probe(socket(found->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0));
  sockaddr_storage storage{};
  socklen_t size = sizeof storage;
  auto* own = reinterpret_cast<sockaddr*>(&storage);
  std::array<char, NI_MAXHOST> text{};
  if (connect(probe.get(), found->ai_addr, found->ai_addrlen) != 0 ||
      getsockname(probe.get(), own, &size) != 0 ||
      getnameinfo(own, size, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST) != 0) {
    return std::nullopt;
  }
  return text.data();
}

void add_own_variables(job_options::JobOptions& options, const pb::Grant& grant) {
  constexpr int kUsualDebugLevel = 3;
  auto& variables = options.variables;
  variables["SLURM_UMASK"] = fmt::format("{:04o}", options.request.invocation().umask());
  variables["SRUN_DEBUG"] =
      std::to_string(kUsualDebugLevel + (options.verbose ? 1 : 0) - (options.quiet ? 1 : 0));
  if (options.step.labels) variables["SLURM_LABELIO"] = "1";
  if (options.request.resources().overcommit()) variables["SLURM_OVERCOMMIT"] = "1";
  if (options.request.resources().has_tasks_per_node())
    variables["SLURM_NTASKS_PER_NODE"] = std::to_string(options.request.resources().tasks_per_node());
  if (const auto address = own_address_towards(grant.slots().rbegin()->address()))
    variables["SLURM_LAUNCH_NODE_IPADDR"] = variables["SLURM_SRUN_COMM_HOST"] = *address;
}

bool tells_size(std::string_view entry) {
  return std::ranges::any_of(option_table().specs(), [&](const OptionSpec& spec) {
    return is_about_size(job_options::option_name(spec)) &&
           std::ranges::count(split(spec.variable, '|'), entry.substr(0, entry.find('='))) > 0;
  });
}

std::vector<std::string_view> inherited_environment(const Part& part) {
  std::vector<std::string_view> entries = job_options::own_environment();
  const bool is_nested =
      std::ranges::any_of(entries, [](auto entry) { return entry.starts_with("SLURM_STEP_ID="); });
  std::erase_if(entries, [&](std::string_view entry) {
    const auto starts = [&](std::string_view prefix) { return entry.starts_with(prefix); };
    if (is_nested && std::ranges::any_of(kStepPrefixes, starts)) return true;
    return part.component != 0 && !part.options.step.keeps_job_size && starts("SLURM_") && tells_size(entry);
  });
  return entries;
}

bool propagates(const pb::Invocation& process, const pb::ClientPolicy& policy, std::string_view limit) {
  if (!process.has_propagate()) return std::ranges::count(policy.unpropagated_limits(), limit) == 0;
  return std::ranges::any_of(split_list(process.propagate()),
                             [&](std::string_view name) { return name == "ALL" || name == limit; });
}

Result<> add_programs(pb::TaskSpec& spec, const Part& part, std::uint32_t tasks) {
  if (part.programs.empty()) {
    spec.add_programs()->mutable_arguments()->Add(part.command.begin(), part.command.end());
    return {};
  }
  ALLOT_ASSIGN(auto programs, assign_programs(part.programs, tasks, part.command[0]));
  for (pb::TaskSpec::Program& program : programs) {
    for (const std::string& word : std::span(part.command).subspan(1))
      program.add_arguments(double_percents(word));
    *spec.add_programs() = std::move(program);
  }
  return {};
}

// `30`, or `task=30,energy=60`.
std::optional<std::uint32_t> task_sampling(std::string_view frequencies) {
  for (const std::string_view item : split_list(frequencies)) {
    if (starts_with_any_case(item, "task="))
      return parse_number<std::uint32_t>(item.substr(item.find('=') + 1));
  }
  return parse_number<std::uint32_t>(frequencies);
}

}  // namespace

Result<pb::TaskSpec> task_spec(Part& part, const session::Ticket& ticket, const pb::ClientPolicy& policy) {
  job_options::JobOptions& options = part.options;
  const job_options::StepOptions& step = options.step;
  const pb::Invocation& process = options.request.invocation();
  pb::TaskSpec spec;
  ALLOT_TRY(add_programs(spec, part, ticket.grant.tasks()));
  add_own_variables(options, ticket.grant);
  ALLOT_ASSIGN(*spec.mutable_environment(), job_environment(options, inherited_environment(part)));
  spec.set_work_dir(process.work_dir());
  spec.set_umask(process.umask());
  for (const pb::ResourceLimit& limit : process.limits()) {
    if (propagates(process, policy, limit.name())) *spec.add_limits() = limit;
  }
  spec.set_unbuffered(step.unbuffered);
  spec.set_keeps_job_size(step.keeps_job_size);
  if (!step.task_prolog.empty() && step.task_prolog != "none") spec.set_task_prolog(step.task_prolog);
  if (!step.task_epilog.empty() && step.task_epilog != "none") spec.set_task_epilog(step.task_epilog);
  *spec.mutable_binding() = part.binding;

  const bool is_shell = step.request.kind() == pb::StepRequest::INTERACTIVE;
  ALLOT_ASSIGN(const model::MpiKind mpi,
               model::find_mpi_kind(step.mpi.value_or(is_shell ? "" : policy.mpi_default())));
  if (!mpi.server.empty()) spec.set_mpi(std::string(mpi.name));
  if (const auto kills = options.variables.find("SLURM_OOMKILLSTEP"); kills != options.variables.end())
    spec.set_oom_kills_step(kills->second == "1");
  if (const auto sampling = options.variables.find("SLURM_ACCTG_FREQ"); sampling != options.variables.end()) {
    if (const auto seconds = task_sampling(sampling->second)) spec.set_sampling_seconds(*seconds);
  }
  return spec;
}

}  // namespace allot::cli::srun
