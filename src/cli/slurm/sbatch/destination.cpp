#include "cli/slurm/sbatch/destination.h"

#include <algorithm>

#include "base/text.h"

namespace allot::cli::sbatch {

Result<Destination> choose_destination(
    std::span<const ChosenCluster> candidates,
    const std::function<Result<pb::Reply>(const ChosenCluster&)>& foresee) {
  if (candidates.size() == 1) return Destination{candidates[0]};
  struct Offer {
    const ChosenCluster* cluster;
    std::int64_t wait_ms;  // By that cluster's own clock.
  };
  std::vector<Offer> offers;
  std::vector<std::string> refusals;
  for (const ChosenCluster& cluster : candidates) {
    const Result<pb::Reply> reply =
        cluster.has_leader ? foresee(cluster) : fail(Fault::unreachable, "it has no leader");
    if (reply) {
      offers.push_back(
          {&cluster, std::max<std::int64_t>(reply->submitted().start_ms() - reply->now_ms(), 0)});
    } else {
      refusals.push_back(
          fmt::format("Problem with submit to cluster {}: {}", cluster.name, reply.error().message));
    }
  }
  if (offers.empty()) return fail("Can't run on any of the specified clusters. {}", join(refusals, ". "));

  constexpr std::int64_t kSameMs = 1000;
  const std::int64_t least = std::ranges::min(offers, {}, &Offer::wait_ms).wait_ms;
  const Offer best = std::ranges::min(offers, {}, [&](const Offer& offer) {
    return std::pair(offer.wait_ms - least >= kSameMs, !offer.cluster->is_own);
  });
  return Destination{*best.cluster, std::move(refusals)};
}

}  // namespace allot::cli::sbatch
