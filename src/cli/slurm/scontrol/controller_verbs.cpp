// ping and reconfigure.

#include "cli/slurm/scontrol/verbs.h"
#include "cli/terminal.h"

namespace allot::cli::scontrol {

Result<pb::Reply> send_request(Session& session, pb::Request request, std::string_view prefix) {
  auto reply = session.client.call(std::move(request));
  if (!reply) return fail("{}: {}", prefix, reply.error().message);
  return reply;
}

// Only the controller knows its host's name, so a controller that is down has none.
Result<> ping(Session& /*session*/, Arguments /*words*/) {
  pb::Request request;
  request.mutable_cluster_query();
  const auto reply = Client(std::chrono::seconds{2}).call(request);
  print(fmt::format("Slurmctld(primary) at {} is {}\n",
                    reply ? reply->cluster_view().controller_host() : "(unknown)", reply ? "UP" : "DOWN"));
  if (!reply) return fail("scontrol: error: {}", reply.error().message);
  return {};
}

Result<> reconfigure(Session& session, Arguments /*words*/) {
  pb::Request request;
  request.mutable_reconfigure();
  ALLOT_ASSIGN(const pb::Reply reply, send_request(session, std::move(request), "slurm_reconfigure error"));
  if (session.modes.quiet) return {};
  for (const std::string& warning : reply.reconfigured().warnings()) report_warning("scontrol", warning);
  return {};
}

}  // namespace allot::cli::scontrol
