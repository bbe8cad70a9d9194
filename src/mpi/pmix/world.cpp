#include "mpi/pmix/world.h"

#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <limits>
#include <map>

#include "base/text.h"
#include "mpi/link/link.h"
#include "mpi/pmix/library.h"

namespace allot::mpi {
namespace {

// A part of a heterogeneous step, which PMIx calls an application.
struct Application {
  std::uint32_t size = 0;
  std::uint32_t leader = std::numeric_limits<std::uint32_t>::max();
};

std::string list_ranks(const pb::MpiSetup::Slot& slot) {
  std::vector<std::string> ranks;
  for (const std::uint32_t rank : slot.ranks()) ranks.push_back(std::to_string(rank));
  return join(ranks);
}

Result<> add_map(InfoList& job, const char* key, decltype(&PMIx_generate_regex) compress,
                 const std::string& list) {
  char* text = nullptr;
  ALLOT_TRY(check_pmix(compress(list.c_str(), &text), "describe the step's layout"));
  const MallocText owned(text, std::free);
  job.load(key, text, PMIX_REGEX);
  return {};
}

// From these two maps libpmix works out each node's peers, their number and their leader.
Result<> add_maps(InfoList& job, const pb::MpiSetup& setup) {
  std::vector<std::string> ranks;
  for (const auto& slot : setup.slots()) ranks.push_back(list_ranks(slot));
  ALLOT_TRY(add_map(job, PMIX_NODE_MAP, PMIx_generate_regex, join(host_names(setup))));
  return add_map(job, PMIX_PROC_MAP, PMIx_generate_ppn, join(ranks, ";"));
}

void add_ranks(InfoList& job, const pb::MpiSetup& setup) {
  std::map<std::uint32_t, Application> applications;
  for (const auto& slot : setup.slots()) {
    Application& application = applications[slot.part()];
    application.size += slot.ranks_size();
    application.leader = std::min(application.leader, std::ranges::min(slot.ranks()));
  }
  job.number(PMIX_JOB_NUM_APPS, applications.size());
  for (const auto& [number, application] : applications) {
    InfoList facts;
    facts.number(PMIX_APPNUM, number).number(PMIX_APP_SIZE, application.size);
    job.list(PMIX_APP_INFO_ARRAY, facts.rank(PMIX_APPLDR, application.leader));
  }
  for (std::uint32_t node = 0; const auto& slot : setup.slots()) {
    for (std::uint16_t place = 0; const std::uint32_t rank : slot.ranks()) {
      InfoList facts;
      facts.rank(PMIX_RANK, rank).rank(PMIX_GLOBAL_RANK, rank).number(PMIX_NODEID, node);
      facts.number(PMIX_APPNUM, slot.part()).rank(PMIX_APP_RANK, rank - applications[slot.part()].leader);
      job.list(PMIX_PROC_DATA, facts.small(PMIX_LOCAL_RANK, place).small(PMIX_NODE_RANK, place));
      ++place;
    }
    ++node;
  }
}

Result<> register_task(const pb::MpiSetup& setup, std::uint32_t rank, pb::MpiReady::Task& task) {
  const pmix_proc_t process = pmix_process(world_name(setup), rank);
  ALLOT_TRY(check_pmix(PMIx_server_register_client(&process, geteuid(), getegid(), nullptr, nullptr, nullptr),
                       "register a task"));
  auto** variables = static_cast<char**>(std::calloc(1, sizeof(char*)));
  const pmix_status_t status = PMIx_server_setup_fork(&process, &variables);
  for (char** variable = variables; variable != nullptr && *variable != nullptr; ++variable)
    task.add_variables(MallocText(*variable, std::free).get());
  std::free(variables);
  return check_pmix(status, "prepare a task");
}

// The user's own settings win, but not those inherited from the task that ran srun.
std::vector<std::string> open_mpi_settings(const pb::MpiSetup& setup, const SessionFolders& folders) {
  std::vector<std::string> settings;
  const auto add = [&](const std::string& name, std::string_view value) {
    const auto given = task_variable(setup, name);
    if (!given || given->find(kFolderPrefix) != std::string::npos)
      settings.push_back(fmt::format("{}={}", name, value));
  };
  // Open MPI 4.1 otherwise takes a task that has lost its SLURM_ variables for a whole world.
  add("OMPI_MCA_schizo", "^orte");
  // It names its shared memory after the machine, which several nodes may share, and leaves it when killed.
  for (const char* component : {"btl_vader", "btl_sm", "osc_sm", "osc_rdma"})
    add(fmt::format("OMPI_MCA_{}_backing_directory", component), folders.memory);
  return settings;
}

}  // namespace

std::vector<std::string> host_names(const pb::MpiSetup& setup) {
  std::map<std::string_view, std::uint32_t> uses;
  std::vector<std::string> names;
  for (const auto& slot : setup.slots()) {
    const std::uint32_t earlier = uses[slot.node()]++;
    names.push_back(earlier == 0 ? slot.node() : fmt::format("{}+{}", slot.node(), earlier));
  }
  return names;
}

std::optional<std::string> task_variable(const pb::MpiSetup& setup, std::string_view name) {
  std::optional<std::string> value;
  for (const std::string_view entry : split(setup.environment(), '\0')) {
    if (entry.starts_with(name) && entry.substr(name.size()).starts_with('='))
      value = entry.substr(name.size() + 1);
  }
  return value;
}

Result<pb::MpiReady> register_world(const pb::MpiSetup& setup, const SessionFolders& folders) {
  const pb::MpiSetup::Slot& slot = own_slot(setup);
  for (const auto& other : setup.slots()) {
    if (other.ranks_size() > std::numeric_limits<std::uint16_t>::max())
      return fail("PMIx allows at most 65535 tasks on a node");
  }
  const std::string name = world_name(setup);
  const std::uint32_t size = world_size(setup);
  InfoList job;
  job.text(PMIX_JOBID, name).number(PMIX_SESSION_ID, setup.job_id()).flag(PMIX_SPAWNED, false);
  job.number(PMIX_UNIV_SIZE, size).number(PMIX_JOB_SIZE, size).number(PMIX_MAX_PROCS, size);
  job.text(PMIX_TMPDIR, folders.files)
      .text(PMIX_NSDIR, folders.files + "/tasks")
      .flag(PMIX_TDIR_RMCLEAN, true);
  ALLOT_TRY(add_maps(job, setup));
  job.number(PMIX_NODE_SIZE, slot.ranks_size());
  add_ranks(job, setup);
  ALLOT_TRY(check_pmix(PMIx_server_register_nspace(pmix_process(name, 0).nspace, slot.ranks_size(),
                                                   job.data(), job.size(), nullptr, nullptr),
                       "register the step"));
  pb::MpiReady ready;
  const std::vector<std::string> settings = open_mpi_settings(setup, folders);
  for (const std::uint32_t rank : slot.ranks()) {
    pb::MpiReady::Task& task = *ready.add_tasks();
    ALLOT_TRY(register_task(setup, rank, task));
    for (const std::string& setting : settings) task.add_variables(setting);
  }
  return ready;
}

}  // namespace allot::mpi
