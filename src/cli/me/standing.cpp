#include "cli/me/standing.h"

#include <algorithm>
#include <array>
#include <vector>

#include "base/text.h"
#include "cli/terminal.h"
#include "model/limit_words.h"

namespace allot::cli::me {
namespace {

using Cells = std::array<std::string, 4>;

std::string align(const std::vector<Cells>& rows) {
  std::array<std::size_t, std::tuple_size_v<Cells>> widths{};
  for (const Cells& row : rows) {
    for (std::size_t column = 0; column < row.size(); ++column)
      widths.at(column) = std::max(widths.at(column), row.at(column).size());
  }
  std::string text;
  for (const Cells& row : rows) {
    const std::string line = fmt::format("{:<{}}  {:<{}}  {:<{}}  {}", row[0], widths[0], row[1], widths[1],
                                         row[2], widths[2], row[3]);
    text += fmt::format("  {}\n", trim(line));
  }
  return text;
}

std::string whom_it_bounds(const pb::BindingLimit& limit) {
  if (!limit.has_used()) return "each job";
  if (limit.has_user()) return limit.user();
  return limit.has_account() ? "account " + limit.account() : "all of its jobs";
}

std::string describe_limits(const auto& limits, bool are_counted) {
  if (limits.empty()) return "";
  std::vector<Cells> rows(1);
  rows[0] = {"LIMIT", "ON", are_counted ? "USED" : "", are_counted ? "LEFT" : ""};
  for (const pb::BindingLimit& binding : limits) {
    const pb::Limit& limit = binding.limit();
    Cells& row = rows.emplace_back();
    row[0] = printable(model::limit_setting(limit));
    row[1] = printable(whom_it_bounds(binding));
    if (!binding.has_used() || !are_counted) continue;
    row[2] = model::limit_amount(limit, binding.used());
    row[3] = model::limit_amount(
        limit, limit.value() - std::min(limit.value(), binding.used() + binding.set_aside()));
    if (binding.set_aside() > 0)
      row[3] += fmt::format(", with {} set aside for running jobs",
                            model::limit_amount(limit, binding.set_aside()));
  }
  return align(rows);
}

std::string describe_association(const pb::AssociationLimits& shown, const pb::LimitsView& view) {
  const pb::Association& association = shown.association();
  std::string text = "\nAccount " + printable(association.account());
  if (!association.partition().empty()) text += " in partition " + printable(association.partition());
  if (association.is_default()) text += " (default)";
  text += fmt::format(": {} running, {} waiting.", shown.running_jobs(), shown.waiting_jobs());
  if (view.weighs_fair_share()) text += fmt::format(" Fair share {:.2f} of 1.", shown.fair_share());
  std::vector<std::string> qos;
  for (const std::string& name : shown.qos())
    qos.push_back(printable(name) +
                  (name == shown.default_qos() && shown.qos_size() > 1 ? " (default)" : ""));
  text += fmt::format(" QOS: {}.\n", qos.empty() ? "none" : join(qos, ", "));
  return text + describe_limits(shown.limits(), view.enforces_limits());
}

std::string describe_user(const pb::LimitsView& view, const std::string& user) {
  std::string text = fmt::format("{} on cluster {}", printable(user), printable(view.cluster()));
  for (const pb::UserLimits& member : view.users()) {
    if (member.admin_level() == pb::Member::OPERATOR) text += ", operator";
    if (member.admin_level() == pb::Member::ADMINISTRATOR) text += ", administrator";
    if (!member.coordinated_accounts().empty())
      text += ", coordinator of " + printable(join(member.coordinated_accounts(), ", "));
    if (!member.default_wckey().empty())
      text += ", with the default wckey " + printable(member.default_wckey());
  }
  return text + ".\n";
}

}  // namespace

std::string describe_standing(const pb::LimitsView& view, const std::string& user) {
  std::string text = describe_user(view, user);
  if (view.associations().empty()) {
    return text + (view.requires_associations()
                       ? "No account, so no job is accepted. An administrator or a coordinator can add one.\n"
                       : "No account, and this cluster does not require one.\n");
  }
  bool has_limits = false;
  for (const pb::AssociationLimits& association : view.associations()) {
    text += describe_association(association, view);
    has_limits = has_limits || !association.limits().empty();
  }
  if (view.has_cursor()) text += "\nThere are more accounts: see 'sacctmgr show associations'.\n";
  for (const pb::QosLimits& qos : view.qos()) {
    if (qos.limits().empty()) continue;
    has_limits = true;
    const std::string where = qos.partitions().empty()
                                  ? ""
                                  : ", which binds every job in " + printable(join(qos.partitions(), ", "));
    text += fmt::format("\nQOS {}{}:\n{}", printable(qos.qos().name()), where,
                        describe_limits(qos.limits(), view.enforces_limits()));
  }
  if (!has_limits) return text + "\nNo limits are set.\n";
  return view.enforces_limits()
             ? text
             : text + "\nThis cluster does not enforce limits (AccountingStorageEnforce).\n";
}

}  // namespace allot::cli::me
