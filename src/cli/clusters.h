#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/client.h"

// -M and --clusters: which of the clusters in one database a command is for. An empty choice means this
// machine's cluster, and costs no request.
namespace allot::cli {

// Puts a request to the controller.
using Ask = std::function<Result<pb::Reply>(pb::Request)>;

struct ChosenCluster {
  std::string name;  // Empty if nothing was chosen.
  bool is_own = true;
  bool has_leader = true;

  std::string sibling() const { return is_own ? "" : name; }  // For Client::turn_to().
};

// Each cluster once, in the order named; `all` is in order of name. `unknown` has the names that fit none.
// It is Fault::invalid_cluster if that is every one of them. `own` answers a ClusterQuery.
struct ClusterMatch {
  std::vector<ChosenCluster> chosen;
  std::vector<std::string_view> unknown;
};
Result<ClusterMatch> match_clusters(std::string_view choice, const pb::Reply& own);

// At least one. Unknown names beside it are reported.
Result<std::vector<ChosenCluster>> choose_clusters(const Ask& ask, std::string_view choice);
Result<std::vector<ChosenCluster>> choose_clusters(Client& client, std::string_view choice);

// For a command that takes only one. If this fails, the client is as it was.
Result<> turn_to_cluster(Client& client, std::string_view choice);

// For srun and salloc, whose steps cannot cross to another cluster: this one must be among those that the job
// names. Returns the warning to give if others are passed over.
Result<std::optional<std::string>> keep_to_own_cluster(Client& client, const pb::Submit& submit);

// Turns the client to each in turn, and returns the highest exit status. One of several that has no leader is
// reported, and not waited for.
int for_each_cluster(Client& client, const std::vector<ChosenCluster>& clusters,
                     const std::function<int()>& act);

}  // namespace allot::cli
