// `allot-pmix`: serves PMIx to one node's tasks of a step. See docs/mpi.md.

#include <sys/stat.h>

#include <array>
#include <cstdlib>
#include <filesystem>

#include "mpi/pmix/admission.h"
#include "mpi/pmix/host.h"
#include "mpi/pmix/world.h"

namespace allot::mpi {
namespace {

// In /tmp, if this node has no `preferred` that the user can write.
Result<std::string> make_private_folder(const pb::MpiSetup& setup, const std::string& preferred) {
  for (const std::string& parent : {preferred, std::string("/tmp")}) {
    std::string path = fmt::format("{}{}{}.{}.XXXXXX", parent, kFolderPrefix, setup.job_id(), setup.step());
    if (parent.starts_with('/') && mkdtemp(path.data()) != nullptr) return path;
  }
  return fail_errno("cannot make a session folder in /tmp");
}

Result<> start_library(const pb::MpiSetup& setup, const std::string& folder) {
  // Else it would look for MUNGE, and load plugins that probe for displays and GPUs.
  setenv("PMIX_MCA_psec", "native", 1);
  setenv("HWLOC_PLUGINS_PATH", "", 1);
  // The library's stores in shared memory corrupt its heap when a value is over 4 MiB.
  setenv("PMIX_MCA_gds", task_variable(setup, "PMIX_MCA_gds").value_or("hash").c_str(), 1);

  InfoList options;
  options.text(PMIX_HOSTNAME, host_names(setup)[setup.own_slot()]).flag(PMIX_HOSTNAME_KEEP_FQDN, true);
  options.number(PMIX_NODEID, setup.own_slot());
  options.text(PMIX_SERVER_NSPACE, world_name(setup) + ".servers").rank(PMIX_SERVER_RANK, setup.own_slot());
  options.text(PMIX_SERVER_TMPDIR, folder).text(PMIX_SYSTEM_TMPDIR, folder);
  options.flag(PMIX_SERVER_TOOL_SUPPORT, false).flag(PMIX_SERVER_REMOTE_CONNECTIONS, false);
  options.text(PMIX_TCP_IF_INCLUDE, "lo").flag(PMIX_TCP_DISABLE_IPV6, true);
  struct {
    pmix_server_module_t known = PmixHost::callbacks();
    std::array<void*, 64> later{};  // A library that is newer than its headers here reads further.
  } callbacks;
  return check_pmix(PMIx_server_init(&callbacks.known, options.data(), options.size()), "start");
}

Result<> serve_in(SessionFolders& folders, Link& link, const pb::MpiSetup& setup) {
  ALLOT_ASSIGN(folders.files, make_private_folder(setup, task_variable(setup, "TMPDIR").value_or("")));
  ALLOT_ASSIGN(folders.memory, make_private_folder(setup, "/dev/shm"));
  PmixHost host(link, setup);
  ALLOT_TRY(start_library(setup, folders.files));
  Result<> served = register_world(setup, folders).and_then([&](const pb::MpiReady& ready) {
    link.send_ready(ready);
    return host.serve();
  });
  PMIx_server_finalize();  // It removes the files that ranks have registered.
  return served;
}

Result<> serve_pmix(Link& link, const pb::MpiSetup& setup) {
  ALLOT_TRY(check_admission());
  umask(S_IRWXG | S_IRWXO);
  SessionFolders folders;
  Result<> served = serve_in(folders, link, setup);
  std::error_code ignored;
  for (const std::string& folder : {folders.files, folders.memory})
    std::filesystem::remove_all(folder, ignored);
  return served;
}

}  // namespace
}  // namespace allot::mpi

int main() { return allot::mpi::run_server("allot-pmix", allot::mpi::serve_pmix); }
