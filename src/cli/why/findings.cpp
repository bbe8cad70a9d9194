#include "cli/why/findings.h"

#include "base/hostlist.h"
#include "cli/why/phrases.h"

namespace allot::cli::why {
namespace {

using Finding = pb::NodeFinding;

// "only 2 GPUs", "at most 2 GPUs" or "no GPU".
std::string scant_amount(const Finding& finding) {
  const std::string_view bound = finding.most() == 0                 ? ""
                                 : finding.least() == finding.most() ? "only "
                                                                     : "at most ";
  return fmt::format("{}{}", bound, amount_of(finding.resource(), finding.most()));
}

std::string when_claimed(const pb::Mentions& claimants, Time now) {
  if (claimants.count() != 1) return "";
  const pb::Mention& claimant = claimants.first(0);
  if (const Time from = from_ms(claimant.from_ms()); from > now) return " from " + future_time(from, now);
  return claimant.has_until_ms() ? " until " + future_time(from_ms(claimant.until_ms()), now) : "";
}

}  // namespace

std::string features_of(std::string_view constraint) {
  const bool is_one = constraint.find_first_of("&|,*[(") == std::string_view::npos;
  return fmt::format("the feature{} {}", is_one ? "" : "s", quoted(constraint));
}

std::string predicate_of(const Finding& finding, std::uint64_t count) {
  const std::string is(agree(count, "is ", "are "));
  const std::string has(agree(count, "has ", "have "));
  switch (finding.kind()) {
    case Finding::NOT_LISTED: return is + "not in the job's node list";
    case Finding::EXCLUDED: return is + "excluded by the job";
    case Finding::LACKS_FEATURE:
      return fmt::format("{} {}", agree(count, "lacks", "lack"), features_of(finding.detail()));
    case Finding::TOO_LITTLE_DISK: return has + "too little temporary disk";
    case Finding::WRONG_LAYOUT: return has + "the wrong layout of sockets and cores";
    case Finding::TOO_SMALL: return has + scant_amount(finding) + (finding.most() == 0 ? "" : " in all");
    case Finding::OUTSIDE_RESERVATION: return is + "outside the job's reservation";
    case Finding::DOWN: return is + "down";
    case Finding::DRAINED: return is + "drained";
    case Finding::NOT_RESPONDING: return is + "not responding";
    case Finding::BUSY:
      if (finding.resource() == "socket") return has + "enough free, but on the wrong sockets";
      return finding.resource() == "node" ? is + "in use" : has + scant_amount(finding) + " free";
    case Finding::RESERVED: return is + "reserved";
    case Finding::PLANNED: return is + "kept for a job ahead";
    case Finding::HAS_ROOM:
      if (!finding.has_resource()) return has + "room";
      if (finding.resource() == "named_node") return has + "room, but the job waits for a node that it names";
      if (finding.resource() == "arrangement") return has + "room, but not in a set that the job can use";
      return fmt::format("{}room for {} of its {}", has, finding.most(),
                         amount_of(finding.resource(), finding.wanted()));
    case Finding::NOT_EXAMINED: break;
  }
  return fmt::format("{} not examined", agree(count, "was", "were"));
}

std::string circumstances_of(const Finding& finding, Time now) {
  const pb::Mentions& claimants = finding.claimants();
  if (finding.kind() != Finding::LACKS_FEATURE && !finding.detail().empty())
    return ", because of " + quoted(finding.detail());
  if (claimants.count() == 0) return "";
  if (finding.kind() == Finding::BUSY) return ", held by " + names_of(claimants);
  return fmt::format(", {} {}{}", finding.kind() == Finding::PLANNED ? "for" : "by", names_of(claimants),
                     when_claimed(claimants, now));
}

std::string nodes_of(const Finding& finding) {
  constexpr std::size_t kLongestList = 48;
  std::string list = finding.nodes();
  std::vector<std::string> names = expand_hostlist(list).value_or(std::vector<std::string>{});
  while (list.size() > kLongestList && names.size() > 1) {
    names.resize(names.size() / 2);
    list = fold_hostlist(names);
  }
  if (names.empty() || names.size() == finding.count()) return list;
  return fmt::format("{} and {} more", list, finding.count() - names.size());
}

}  // namespace allot::cli::why
