// The sentences of `allot why --idle`.

#include "cli/why/findings.h"
#include "cli/why/phrases.h"
#include "cli/why/story.h"

namespace allot::cli::why {
namespace {

std::string jobs_of(const pb::Idleness::Jobs& jobs) {
  return name_of(jobs.first()) + (jobs.count() > 1 ? fmt::format(" and {} more", jobs.count() - 1) : "");
}

std::string describe_group(const pb::Idleness::Nodes& group, bool do_jobs_wait, Time now) {
  const std::uint32_t count = group.nodes().count();
  std::string text = fmt::format("{} ", nodes_of(group.nodes()));
  if (group.is_wholly_idle()) {
    text += fmt::format("{} idle", agree(count, "is", "are"));
    if (group.idle_gpus() > 0) text += ", with " + counted(group.idle_gpus(), "GPU");
  } else {
    text += fmt::format("{} {}", agree(count, "has", "have"), counted(group.idle_gpus(), "idle GPU"));
  }
  const auto finding_on_them = [&](const pb::NodeFinding& finding) {
    return fmt::format("{} {}{}", agree(count, "it", "they"), predicate_of(finding, count),
                       circumstances_of(finding, now));
  };
  if (group.nodes().has_kind()) return fmt::format("{}: {}.\n", text, finding_on_them(group.nodes()));
  if (group.jobs().empty())
    return text + (do_jobs_wait ? ": the waiting jobs are in other partitions.\n" : ".\n");
  std::vector<Row> rows;
  for (const pb::Idleness::Jobs& jobs : group.jobs()) {
    std::string why = finding_on_them(jobs.finding());
    if (jobs.reason().code() != pb::Reason::NONE && !jobs.finding().has_resource()) {
      const pb::Reason::Code code = jobs.reason().code();
      why += fmt::format(", but {} waits {}", agree(jobs.count(), "the job", "each"),
                         code == pb::Reason::RESOURCES ? "for more nodes" : cause_of(code));
    }
    rows.push_back({"for " + jobs_of(jobs), why});
  }
  return text + ":\n" + tabulate(rows);
}

}  // namespace

std::string tell_idleness(const pb::Idleness& idleness, Time now) {
  std::vector<std::string> idle;
  if (idleness.idle_nodes() > 0) idle.push_back(counted(idleness.idle_nodes(), "node"));
  if (idleness.idle_gpus() > 0) idle.push_back(counted(idleness.idle_gpus(), "GPU"));
  const std::uint64_t waiting = idleness.waiting_jobs();
  std::string text = idle.empty()
                         ? "No node or GPU is idle"
                         : fmt::format("{} {} idle", listed(idle),
                                       agree(idleness.idle_nodes() + idleness.idle_gpus(), "is", "are"));
  text += waiting == 0
              ? ", and no job is ready to start.\n"
              : fmt::format(" while {} {}.\n", counted(waiting, "job"), agree(waiting, "waits", "wait"));
  for (const pb::Idleness::Nodes& group : idleness.groups()) text += describe_group(group, waiting > 0, now);
  if (idleness.nodes_not_examined() > 0)
    text += fmt::format("Not examined: {} more.\n", counted(idleness.nodes_not_examined(), "node"));
  if (idleness.jobs_not_examined() > 0)
    text += fmt::format("Not examined: {}.\n", counted(idleness.jobs_not_examined(), "waiting job"));
  std::vector<Row> rows;
  for (const pb::Idleness::Jobs& jobs : idleness.not_eligible()) {
    rows.push_back({jobs_of(jobs), fmt::format("{} {}", agree(jobs.count(), "waits", "each wait"),
                                               cause_of(jobs.reason().code()))});
  }
  return rows.empty() ? text : text + "No idle node would help these:\n" + tabulate(rows);
}

}  // namespace allot::cli::why
