#include "cli/clusters.h"

#include <algorithm>

#include "base/text.h"
#include "cli/terminal.h"
#include "model/cluster_choice.h"

namespace allot::cli {

Result<ClusterMatch> match_clusters(std::string_view choice, const pb::Reply& own) {
  std::vector<ChosenCluster> known{{own.cluster()}};
  std::vector<std::string_view> siblings;
  for (const pb::Sibling& sibling : own.cluster_view().siblings()) {
    known.push_back({sibling.name(), false, sibling.has_leader()});
    siblings.push_back(sibling.name());
  }
  std::ranges::sort(known, {}, &ChosenCluster::name);

  ClusterMatch match;
  for (const std::string_view name : split_list(choice)) {
    const auto fits = [&](const ChosenCluster& cluster) {
      return equals_any_case(name, "all") || equals_any_case(name, cluster.name);
    };
    if (std::ranges::none_of(known, fits)) match.unknown.push_back(name);
    for (const ChosenCluster& cluster : known) {
      if (fits(cluster) && std::ranges::count(match.chosen, cluster.name, &ChosenCluster::name) == 0)
        match.chosen.push_back(cluster);
    }
  }
  if (!match.chosen.empty() || match.unknown.empty()) return match;
  Error error = model::unknown_clusters(match.unknown, own.cluster()).error();
  if (!siblings.empty())
    error.message += fmt::format(", and its database also has '{}'", join(siblings, "', '"));
  return Failed(std::move(error));
}

Result<std::vector<ChosenCluster>> choose_clusters(const Ask& ask, std::string_view choice) {
  if (split_list(choice).empty()) return std::vector<ChosenCluster>(1);
  ALLOT_ASSIGN(const pb::Reply own, ask(brief_cluster_query()));
  ALLOT_ASSIGN(ClusterMatch match, match_clusters(choice, own));
  for (const std::string_view name : match.unknown)
    report_error(running_command(), fmt::format("No cluster '{:.60}' known by database.", name));
  return std::move(match.chosen);
}

Result<std::vector<ChosenCluster>> choose_clusters(Client& client, std::string_view choice) {
  std::string before = client.sibling();
  client.turn_to({});
  auto chosen = choose_clusters([&](pb::Request request) { return client.call(std::move(request)); }, choice);
  client.turn_to(std::move(before));
  return chosen;
}

Result<> turn_to_cluster(Client& client, std::string_view choice) {
  ALLOT_ASSIGN(const auto chosen, choose_clusters(client, choice));
  if (chosen.size() > 1) return fail("Only one cluster can be used at a time with {}", running_command());
  client.turn_to(chosen[0].sibling());
  return {};
}

Result<std::optional<std::string>> keep_to_own_cluster(Client& client, const pb::Submit& submit) {
  if (submit.clusters().empty()) return std::nullopt;
  const std::string choice = join(submit.clusters());
  ALLOT_ASSIGN(const pb::Reply own, client.call(brief_cluster_query()));
  ALLOT_ASSIGN(const ClusterMatch match, match_clusters(choice, own));
  if (std::ranges::none_of(match.chosen, &ChosenCluster::is_own)) {
    return fail(Fault::not_supported, "{} can use only this cluster, {}; log in to the other, or use sbatch",
                running_command(), own.cluster());
  }
  if (match.chosen.size() == 1) return std::nullopt;
  return fmt::format("{} can use only this cluster, so the job is for {}", running_command(), own.cluster());
}

int for_each_cluster(Client& client, const std::vector<ChosenCluster>& clusters,
                     const std::function<int()>& act) {
  int status = 0;
  for (const ChosenCluster& cluster : clusters) {
    client.turn_to(cluster.sibling());
    if (cluster.has_leader || clusters.size() == 1) {
      status = std::max(status, act());
    } else {
      const Error error = fail(Fault::unreachable, "cluster {} has no leader", cluster.name).value();
      status = std::max(status, report_error(running_command(), error.message));
    }
  }
  return status;
}

}  // namespace allot::cli
