#include "unit/core/license_words.h"

#include "base/text.h"
#include "model/licenses/pool.h"
#include "model/licenses/report.h"

namespace allot::core {
namespace {

pb::ClusterView view_of_licenses(ModelCluster& cluster) {
  pb::Request request;
  request.mutable_cluster_query();
  return cluster.ask(request).cluster_view();
}

std::string describe_licenses(ModelCluster& cluster) {
  std::string text;
  const pb::ClusterView view = view_of_licenses(cluster);
  for (const auto& license : view.licenses()) {
    const pb::RemoteLicense& remote = license.remote();
    text += fmt::format("{} total={} used={}", license.name(), license.total(), license.used());
    if (license.reserved() > 0) text += fmt::format(" reserved={}", license.reserved());
    if (license.has_remote())
      text += fmt::format(" consumed={} deficit={}", remote.last_consumed(), remote.deficit());
    if (remote.has_staleness()) text += " stale=" + model::cause_name(remote.staleness());
    text += "\n";
  }
  return text;
}

std::string deliver_report(ModelCluster& cluster, std::string_view server,
                           std::span<const std::string_view> counts) {
  std::string text;
  for (const std::string_view count : counts) {
    const std::vector<std::string_view> sides = split(count, '=');
    text += fmt::format("Users of {}:  (Total of 999 licenses issued;  Total of {} licenses in use)\n",
                        sides.at(0), sides.at(1));
  }
  return cluster.report_licenses(server, model::LicenseReport::read(text)) ? "stored\n" : "";
}

}  // namespace

std::optional<std::string> play_license_command(ModelCluster& cluster,
                                                std::span<const std::string_view> words) {
  if (words[0] == "licenses") return describe_licenses(cluster);
  if (words[0] == "report") return deliver_report(cluster, words[1], words.subspan(2));
  return std::nullopt;
}

pb::ClusterView::License license_named(ModelCluster& cluster, std::string_view name) {
  const pb::ClusterView view = view_of_licenses(cluster);
  const auto found = std::ranges::find(view.licenses(), name, &pb::ClusterView::License::name);
  return found == view.licenses().end() ? pb::ClusterView::License() : *found;
}

}  // namespace allot::core
