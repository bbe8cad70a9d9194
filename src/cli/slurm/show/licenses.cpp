// Local and remote licences.

#include <algorithm>

#include "base/text.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/view/node_view.h"
#include "cli/terminal.h"
#include "model/licenses/pool.h"

namespace allot::cli::show {
namespace {

// Slurm has the first line only. The others are for a pool that a feed counts.
void add_remote_lines(const pb::RemoteLicense& remote, Time now, std::vector<std::string>& lines) {
  lines.push_back(fmt::format("LastConsumed={} LastDeficit={} LastUpdate={}", remote.last_consumed(),
                              remote.deficit(), view::timestamp(from_ms(remote.updated_ms())).text()));
  if (!remote.is_fed()) return;
  const auto age =
      std::chrono::floor<std::chrono::seconds>(std::max(now - from_ms(remote.counted_ms()), Duration{}));
  lines.push_back(fmt::format("Feed={} CountAge={}", remote.has_staleness() ? "stale" : "current",
                              remote.has_counted_ms() ? format_long_duration(age) : "None"));
  if (!remote.has_staleness()) return;
  const pb::Staleness& staleness = remote.staleness();
  lines.push_back(fmt::format("StaleSince={} StaleCause={} StaleDetail={}",
                              view::timestamp(from_ms(staleness.since_ms())).text(),
                              model::cause_name(staleness), printable(staleness.detail())));
}

std::string describe_license(const pb::ClusterView::License& license, Time now, const Style& style) {
  std::vector<std::string> lines{
      "LicenseName=" + license.name(),
      fmt::format("Total={} Used={} Free={} Reserved={} Remote={}", license.total(), license.used(),
                  view::free_licenses(license), license.reserved(), license.has_remote() ? "yes" : "no")};
  if (license.has_remote()) add_remote_lines(license.remote(), now, lines);
  return join(lines, style.one_line ? " " : "\n    ") + "\n";
}

}  // namespace

int show_licenses(const Query& query) {
  const auto reply = view::load_cluster(query.client);
  if (!reply) return listing::report_failed_call("slurm_load_licenses", reply.error());
  std::vector<pb::ClusterView::License> licenses(reply->cluster_view().licenses().begin(),
                                                 reply->cluster_view().licenses().end());
  if (licenses.empty()) print("No licenses configured in Slurm.\n");
  std::ranges::sort(licenses, {}, &pb::ClusterView::License::name);
  for (const pb::ClusterView::License& license : licenses) {
    if (!query.name || license.name() == *query.name)
      print(describe_license(license, from_ms(reply->now_ms()), query.style));
  }
  return 0;
}

}  // namespace allot::cli::show
