#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdlib>

#include "base/file.h"
#include "base/text.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/job_options/setters.h"

namespace allot::cli::job_options {
namespace {

struct LimitKind {
  std::string_view name;
  int resource;
};

constexpr LimitKind kLimitKinds[] = {
    {"AS", RLIMIT_AS},       {"CORE", RLIMIT_CORE},       {"CPU", RLIMIT_CPU},       {"DATA", RLIMIT_DATA},
    {"FSIZE", RLIMIT_FSIZE}, {"MEMLOCK", RLIMIT_MEMLOCK}, {"NOFILE", RLIMIT_NOFILE}, {"NPROC", RLIMIT_NPROC},
    {"RSS", RLIMIT_RSS},     {"STACK", RLIMIT_STACK},
};

Result<> add_limits(pb::Invocation& process) {
  for (const std::string_view name : split_list(process.propagate())) {
    if (name != "ALL" && name != "NONE" &&
        std::ranges::find(kLimitKinds, name, &LimitKind::name) == std::end(kLimitKinds)) {
      return fail("--propagate={} is not valid. Bad rlimit name: {}", process.propagate(), name);
    }
  }
  for (const auto& [name, resource] : kLimitKinds) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0) return fail_errno("getrlimit");
    pb::ResourceLimit& added = *process.add_limits();
    added.set_name(std::string(name));
    added.set_soft(limit.rlim_cur);
  }
  return {};
}

Result<mode_t> job_umask() {
  const char* chosen = std::getenv("SLURM_UMASK");
  if (chosen == nullptr || *chosen == '\0') {
    const mode_t mask = umask(0);
    umask(mask);
    return mask;
  }
  char* end = nullptr;
  const unsigned long mask = std::strtoul(chosen, &end, 8);
  if (*end != '\0' || mask > ACCESSPERMS) return fail("SLURM_UMASK={} is not an octal mask", chosen);
  return static_cast<mode_t>(mask);
}

}  // namespace

Result<> describe_submitter(JobOptions& options) {
  std::array<char, PATH_MAX> directory;
  if (getcwd(directory.data(), directory.size()) == nullptr) return fail_errno("getcwd failed");
  const std::string here = directory.data();

  pb::Invocation& process = invocation(options);
  for (std::string* path : {process.mutable_work_dir(), process.mutable_command()}) {
    if (!path->empty() && !path->starts_with('/')) path->insert(0, here.ends_with('/') ? here : here + '/');
  }
  if (process.work_dir().empty()) process.set_work_dir(here);
  process.set_submit_dir(here);
  process.set_submit_host(short_hostname());
  process.set_submit_session(static_cast<std::uint32_t>(getsid(0)));
  ALLOT_ASSIGN(const mode_t mask, job_umask());
  process.set_umask(mask);
  options.variables["SLURM_PRIO_PROCESS"] = std::to_string(getpriority(PRIO_PROCESS, 0));
  return add_limits(process);
}

}  // namespace allot::cli::job_options
