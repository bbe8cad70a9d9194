#include "cli/why/shares.h"

#include <cmath>
#include <set>

#include "cli/terminal.h"
#include "cli/why/phrases.h"

namespace allot::cli::why {
namespace {

std::string branch_name(const pb::ShareRow& branch) {
  const std::string account = branch.accounts().empty() ? "" : *branch.accounts().rbegin();
  if (!branch.has_user()) return "account " + printable(account);
  return printable(fmt::format("user {} in {}{}", branch.user(), account,
                               branch.has_partition() ? " on " + branch.partition() : ""));
}

std::string percent_of(double part) { return fmt::format("{:.3g}%", 100 * part); }

std::string branch_figures(const pb::ShareRow& branch, pb::ShareAlgorithm algorithm) {
  if (algorithm != pb::FAIR_TREE) {
    return fmt::format("has {} of all shares and {} of effective usage: FairShare {:.3g}",
                       percent_of(branch.normal_shares()), percent_of(branch.effective_usage()),
                       branch.fair_share());
  }
  if (!branch.has_level()) return "has Fairshare=parent, which puts it first in its account";
  return fmt::format("has {} of the shares and {} of the usage at its level: LevelFS {}",
                     percent_of(branch.normal_shares()), percent_of(branch.effective_usage()),
                     std::isinf(branch.level()) ? "infinite" : fmt::format("{:.3g}", branch.level()));
}

std::string describe_fork(const pb::ShareFinding& share) {
  const auto side = [&](std::string_view whose, bool is_shown, const pb::ShareRow& branch) {
    if (!is_shown) return Row{fmt::format("{} side", whose), "is hidden by PrivateData"};
    return Row{fmt::format("{} side, {},", whose, branch_name(branch)),
               branch_figures(branch, share.algorithm())};
  };
  return tabulate(
      {side("this", share.has_ours(), share.ours()), side("their", share.has_theirs(), share.theirs())});
}

}  // namespace

std::string describe_shares(const pb::Prospect& prospect) {
  std::string text;
  std::set<std::pair<std::string, std::string>> told;
  for (const pb::JobAhead& ahead : prospect.ahead()) {
    if (!ahead.has_share()) continue;
    const pb::ShareFinding& share = ahead.share();
    const std::string sides = describe_fork(share);
    if (!told.emplace(share.account(), sides).second) continue;
    text +=
        fmt::format("Its fair share is {:.3g}, against {:.3g} for {}. It falls behind within account {}:\n{}",
                    share.our_fair_share(), share.their_fair_share(), name_of(ahead.job()),
                    printable(share.account()), sides);
  }
  return text;
}

}  // namespace allot::cli::why
