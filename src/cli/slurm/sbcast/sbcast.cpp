// sbcast: copies a file to a job's nodes.

#include "cli/slurm/sbcast/sbcast.h"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <set>

#include "base/hostlist.h"
#include "base/text.h"
#include "cli/about.h"
#include "cli/slurm/session/broadcast.h"
#include "cli/slurm/session/routes.h"
#include "cli/slurm/session/stream.h"
#include "cli/terminal.h"
#include "model/selector.h"

namespace allot::cli::sbcast {
namespace {

using Target = session::Broadcast::Target;

constexpr About kSbcast{"sbcast", "SOURCE DESTINATION",
                        "Copy a file to each node of a job. It appears there only once it is whole."};

struct Settings {
  std::string job;
  std::string nodes;
  bool replaces = false;
  bool keeps_times = false;
  bool verbose = false;
  Topic topic = Topic::none;
};

Result<> refuse_libraries(Settings& /*settings*/, std::string_view value) {
  if (!parse_yes_no(value).value_or(true)) return {};
  return fail("option '--send-libs' is not supported: copy each library by itself");
}

constexpr Option<Settings> kOptions[] = {
    {{"jobid", 'j', "JOB[+N][.STEP]", "SLURM_JOB_ID", "the job, or only one component's or step's nodes"},
     set_text<&Settings::job>},
    {{"nodelist", 'w', "HOSTS", "", "only these of its nodes"}, set_text<&Settings::nodes>},
    {{"force", 'f', "", "SBCAST_FORCE", "replace a file that is there"}, set_flag<&Settings::replaces>},
    {{"preserve", 'p', "", "SBCAST_PRESERVE", "keep the file's times, as well as its mode"},
     set_flag<&Settings::keeps_times>},
    {{"compress", 'C', "[TYPE]", "", "not needed: the same file arrives"}, not_needed},
    {{"size", 's', "BYTES", "", "not needed: at most a megabyte is on its way"}, not_needed},
    {{"timeout", 't', "SECONDS", "", "not needed: it waits for as long as the nodes are up"}, not_needed},
    {{"treewidth|fanout", 'F', "N", "", "not needed: the agents fan out by TreeWidth"}, not_needed},
    {{"send-libs", 0, "[no]", "SBCAST_SEND_LIBS", "only no: libraries are not copied"}, refuse_libraries},
    {{"exclude", 0, "PATHS", "", "not needed: libraries are not copied"}, not_needed},
    {{"verbose", 'v', "", "", "say what goes where"}, set_flag<&Settings::verbose>},
    {{"help", 'h', "", "", "show this list"}, ask_about<Topic::help>},
    {{"usage", 0, "", "", "show a short summary"}, ask_about<Topic::usage>},
    {{"version", 'V', "", "", "show the Slurm release that this follows"}, ask_about<Topic::version>},
    {{"no-allocation", 'Z'}},
};

Result<std::vector<Target>> all_targets(session::Requester& requester, const pb::JobSelector& job,
                                        const pb::Watched& watched) {
  if (job.has_step()) {
    const pb::Request query =
        session::grant_query(job.id() + job.component(), job.step(), pb::Grant::MEASURE);
    ALLOT_ASSIGN(const pb::Reply reply, requester.signals.call(requester.client, query));
    ALLOT_ASSIGN(const session::Ticket ticket, session::Ticket::read(reply.step_ticket()));
    return session::targets_of(ticket.grant);
  }
  std::vector<Target> targets;
  for (const pb::JobRecord& component : watched.components()) {
    if (job.has_component() && job.component() != component.component()) continue;
    if (job.id() != component.id() && job.id() != component.het_id()) continue;
    if (component.state() == pb::PENDING) return fail(Fault::job_pending);
    std::vector<std::string> names;
    for (const pb::NodeShare& share : component.allocation().shares()) names.push_back(share.node());
    targets.push_back({component.component(), fold_hostlist(names)});
  }
  if (targets.empty()) return fail(Fault::invalid_job_id, "it has no component {}", job.component());
  return targets;
}

// Each node once, even if several components have it, and only those in `list` if that names any.
Result<std::vector<Target>> narrow_targets(const std::vector<Target>& all, const std::string& list) {
  ALLOT_ASSIGN(const std::vector<std::string> named, expand_hostlist(list));
  const std::set<std::string> wanted(named.begin(), named.end());
  std::set<std::string> taken;
  std::vector<Target> targets;
  for (const Target& target : all) {
    ALLOT_ASSIGN(std::vector<std::string> names, expand_hostlist(target.nodes));
    std::erase_if(names, [&](const std::string& name) {
      return taken.contains(name) || (!wanted.empty() && !wanted.contains(name));
    });
    taken.insert(names.begin(), names.end());
    if (!names.empty()) targets.push_back({target.component, fold_hostlist(names)});
  }
  for (const std::string& name : wanted) {
    if (!taken.contains(name))
      return fail(Fault::invalid_node_name, "{} is not one of the job's nodes", name);
  }
  return targets;
}

Result<std::string> full_destination(const std::string& source, std::string path,
                                     const pb::ClientPolicy& policy) {
  if (path.ends_with('/')) path += source.substr(source.rfind('/') + 1);
  if (path.starts_with('/')) return path;
  if (!policy.bcast_destination().empty()) return policy.bcast_destination() + '/' + path;
  std::error_code error;
  const std::string here = std::filesystem::current_path(error);
  if (error) return fail("getcwd failed: {}", error.message());
  return here + '/' + path;
}

Result<> copy(const Settings& settings, const std::string& source, const std::string& destination) {
  if (settings.job.empty())
    return fail("Need a job id to run this command.  Run from within a Slurm job or use the --jobid option.");
  ALLOT_ASSIGN(const pb::JobSelector job, model::parse_selector(settings.job));
  if (job.has_tasks()) return fail(Fault::invalid_job_id, "give the array task's own id");
  ALLOT_ASSIGN(session::SignalInbox signals, session::SignalInbox::open());
  session::Requester requester{kSbcast.command, signals, Client()};
  ALLOT_ASSIGN(const pb::Watched watched, session::look_at_job(requester, job.id()));
  if (session::job_ending(watched)) return fail(Fault::job_already_done);

  session::Broadcast wanted{.job_id = job.id(),
                            .source = source,
                            .replaces = settings.replaces,
                            .keeps_times = settings.keeps_times};
  ALLOT_ASSIGN(wanted.targets, all_targets(requester, job, watched));
  ALLOT_ASSIGN(wanted.targets, narrow_targets(wanted.targets, settings.nodes));
  ALLOT_ASSIGN(wanted.destination, full_destination(source, destination, watched.policy()));
  for (const Target& target : wanted.targets) {
    if (settings.verbose)
      requester.inform(fmt::format("copying {} to {} on {}", source, wanted.destination, target.nodes));
  }
  return session::broadcast(requester, wanted);
}

}  // namespace

int run(Arguments arguments) {
  session::fill_standard_streams();
  const OptionTable<Settings> table(kOptions);
  Settings settings;
  const auto operands = table.parse(arguments, settings);
  if (!operands) return kSbcast.report_misuse(operands.error().message);
  if (settings.topic != Topic::none) return kSbcast.tell(settings.topic, table.help());
  if (operands->size() != 2) return kSbcast.report_misuse("expected a SOURCE and a DESTINATION");
  const auto copied = copy(settings, (*operands)[0], (*operands)[1]);
  return copied ? 0 : report_error(kSbcast.command, copied.error().message);
}

}  // namespace allot::cli::sbcast
