#include "cli/why/limits.h"

#include "base/text.h"
#include "cli/terminal.h"
#include "cli/why/phrases.h"
#include "model/accounts/limit_kinds.h"
#include "model/limit_words.h"

namespace allot::cli::why {
namespace {

using Measure = model::LimitKind::Measure;

bool is_budget(const pb::Limit& limit) {
  return limit.kind() == pb::Limit::GROUP_TRES_MINUTES || limit.kind() == pb::Limit::GROUP_WALL;
}

std::string quantity_of(const pb::Limit& limit, std::uint64_t count) {
  switch (model::describe(limit.kind()).measure) {
    case Measure::count: return counted(count, "job");
    case Measure::minutes: return count == 0 ? "no time" : time_limit(count);
    case Measure::tres:
      return limit.tres() == "billing" ? fmt::format("{} of billing", count) : amount_of(limit.tres(), count);
    case Measure::tres_minutes: break;
  }
  return counted(count, printable(limit.tres() == "cpu" ? "CPU" : limit.tres()) + "-minute");
}

std::string describe_whose(const pb::BindingLimit& binding) {
  std::string text =
      fmt::format("{} of {}", model::limit_setting(binding.limit()), model::limit_holder(binding));
  if (binding.has_inherited_from()) text += ", as set on account " + binding.inherited_from();
  if (binding.has_qos() && binding.has_user()) text += ", for user " + binding.user();
  if (binding.has_qos() && binding.has_account()) text += ", for account " + binding.account();
  return printable(text);
}

std::string describe_room(const pb::LimitFinding& finding, Time now) {
  const pb::BindingLimit& binding = finding.limit();
  if (finding.is_outright()) return "never, unless the job or the limit is changed";
  const std::string when = finding.has_frees_ms() ? future_time(from_ms(finding.frees_ms()), now) : "";
  if (!is_budget(binding.limit())) {
    if (finding.has_frees_ms()) return when + (finding.frees_ms() > to_ms(now) ? " at the latest" : "");
    return finding.claimants().count() == 1 ? "when that job ends" : "when enough of those jobs end";
  }
  std::vector<std::string> ways;
  if (binding.set_aside() > 0 && binding.used() + binding.wanted() <= binding.limit().value())
    ways.emplace_back(finding.claimants().count() == 1 ? "if that job ends early"
                                                       : "if those jobs end early");
  if (finding.decays()) ways.emplace_back("as usage decays");
  if (finding.is_reset()) ways.push_back("when usage is reset at " + when);
  ways.emplace_back("if the budget is raised");
  if (ways.size() > 1) ways.back().insert(0, "or ");
  return join(ways, ", ");
}

}  // namespace

std::string describe_limit(const pb::LimitFinding& finding, Time now) {
  const pb::BindingLimit& binding = finding.limit();
  const pb::Limit& limit = binding.limit();
  const std::string by = finding.claimants().count() == 0 ? "" : names_of(finding.claimants());
  std::vector<Row> rows;
  if (binding.wanted() > 0 || limit.kind() == pb::Limit::MIN_TRES_PER_JOB) {
    rows.push_back({"it counts for", quantity_of(limit, binding.wanted()) +
                                         (limit.kind() == pb::Limit::MAX_TRES_PER_NODE ? " on a node" : "")});
  }
  if (is_budget(limit) && !finding.is_outright()) {
    if (binding.has_used()) rows.push_back({"spent", quantity_of(limit, binding.used())});
    if (binding.set_aside() > 0)
      rows.push_back({"set aside", fmt::format("{}, for {}", quantity_of(limit, binding.set_aside()), by)});
  } else if (!by.empty()) {
    rows.push_back({"taken", fmt::format("{}, by {}", quantity_of(limit, binding.used()), by)});
  }
  if (finding.is_outright() || is_budget(limit) || !by.empty())
    rows.push_back({"room", describe_room(finding, now)});
  return fmt::format("It is held back by {}:\n{}", describe_whose(binding), tabulate(rows));
}

}  // namespace allot::cli::why
