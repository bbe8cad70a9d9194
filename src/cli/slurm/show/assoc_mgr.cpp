// `scontrol show assoc_mgr`: each limit as `limit(use)`, with N for none.

#include <algorithm>
#include <map>

#include "base/text.h"
#include "cli/slurm/listing/command.h"
#include "cli/slurm/show/entities.h"
#include "cli/slurm/show/record.h"

namespace allot::cli::show {
namespace {

using Limit = pb::Limit;
using LimitList = std::vector<const pb::BindingLimit*>;

struct LimitKey {
  Place place;
  std::string_view name;
  Limit::Kind kind;
};

constexpr LimitKey kGroupLimitKeys[] = {
    {Place::new_line, "GrpJobs", Limit::GROUP_JOBS},
    {Place::same_line, "GrpJobsAccrue", Limit::GROUP_JOBS_ACCRUING},
    {Place::same_line, "GrpSubmitJobs", Limit::GROUP_SUBMITTED_JOBS},
    {Place::same_line, "GrpWall", Limit::GROUP_WALL},
    {Place::new_line, "GrpTRES", Limit::GROUP_TRES},
    {Place::new_line, "GrpTRESMins", Limit::GROUP_TRES_MINUTES},
    {Place::new_line, "GrpTRESRunMins", Limit::GROUP_TRES_RUN_MINUTES},
};

constexpr LimitKey kAssociationLimitKeys[] = {
    {Place::new_line, "MaxJobs", Limit::MAX_JOBS},
    {Place::same_line, "MaxJobsAccrue", Limit::MAX_JOBS_ACCRUING},
    {Place::same_line, "MaxSubmitJobs", Limit::MAX_SUBMITTED_JOBS},
};

constexpr LimitKey kJobLimitKeys[] = {
    {Place::new_line, "MaxWallPJ", Limit::MAX_WALL_PER_JOB},
    {Place::new_line, "MaxTRESPJ", Limit::MAX_TRES_PER_JOB},
    {Place::new_line, "MaxTRESPN", Limit::MAX_TRES_PER_NODE},
    {Place::new_line, "MaxTRESMinsPJ", Limit::MAX_TRES_MINUTES_PER_JOB},
    {Place::new_line, "MinPrioThresh", Limit::MIN_PRIORITY_TO_PLAN},
};

constexpr LimitKey kQosLimitKeys[] = {{Place::new_line, "MinTRESPJ", Limit::MIN_TRES_PER_JOB}};

constexpr LimitKey kPerAccountKeys[] = {
    {Place::new_line, "MaxJobsPA", Limit::MAX_JOBS_PER_ACCOUNT},
    {Place::same_line, "MaxJobsAccruePA", Limit::MAX_JOBS_ACCRUING_PER_ACCOUNT},
    {Place::same_line, "MaxSubmitJobsPA", Limit::MAX_SUBMITTED_JOBS_PER_ACCOUNT},
    {Place::new_line, "MaxTRESPA", Limit::MAX_TRES_PER_ACCOUNT},
    {Place::new_line, "MaxTRESRunMinsPA", Limit::MAX_TRES_RUN_MINUTES_PER_ACCOUNT},
};

constexpr LimitKey kPerUserKeys[] = {
    {Place::new_line, "MaxJobsPU", Limit::MAX_JOBS_PER_USER},
    {Place::same_line, "MaxJobsAccruePU", Limit::MAX_JOBS_ACCRUING_PER_USER},
    {Place::same_line, "MaxSubmitJobsPU", Limit::MAX_SUBMITTED_JOBS_PER_USER},
    {Place::new_line, "MaxTRESPU", Limit::MAX_TRES_PER_USER},
    {Place::new_line, "MaxTRESRunMinsPU", Limit::MAX_TRES_RUN_MINUTES_PER_USER},
};

std::string limit_cell(const LimitList& limits, Limit::Kind kind) {
  constexpr std::string_view kFirst[] = {"cpu", "mem", "node", "billing"};
  std::map<std::pair<std::ptrdiff_t, std::string>, std::string> cells;
  for (const pb::BindingLimit* binding : limits) {
    const Limit& limit = binding->limit();
    if (limit.kind() != kind) continue;
    std::string& cell = cells[{std::ranges::find(kFirst, limit.tres()) - std::begin(kFirst), limit.tres()}];
    cell = limit.tres().empty() ? "" : limit.tres() + "=";
    cell += limit.has_value() ? std::to_string(limit.value()) : "N";
    if (binding->has_used()) cell += fmt::format("({})", binding->used());
  }
  std::vector<std::string> parts;
  parts.reserve(cells.size());
  for (const auto& [order, cell] : cells) parts.push_back(cell);
  return join(parts);
}

void add_limit_keys(Record& record, std::span<const LimitKey> keys, const LimitList& limits) {
  for (const LimitKey& key : keys) {
    if (key.place == Place::new_line) record.break_line();
    record.add(key.name, limit_cell(limits, key.kind));
  }
}

std::string with_uid(const std::string& user) {
  const auto uid = user.empty() ? std::nullopt : find_user(user);
  return uid ? fmt::format("{}({})", user, raw(*uid)) : user;
}

std::string describe_user_record(const pb::UserLimits& user, const Style& style) {
  constexpr std::array<const char*, pb::Member::AdminLevel_ARRAYSIZE> kLevels{"None", "Operator",
                                                                              "Administrator"};
  Record record(style);
  record.add("UserName", with_uid(user.name()));
  record.add("DefAccount", view::or_null(user.default_account()));
  record.add("DefWckey", view::or_null(user.default_wckey()));
  record.add("AdminLevel", kLevels.at(user.admin_level()));
  return record.text();
}

std::string describe_association_record(const pb::AssociationLimits& shown, const std::string& cluster,
                                        const Style& style) {
  const pb::Association& association = shown.association();
  Record record(style);
  record.add("ClusterName", cluster);
  record.add("Account", association.account());
  record.add("UserName", with_uid(association.user()));
  record.add("Partition", association.partition());
  record.add("Priority", std::to_string(shown.priority()));
  record.add("ID", std::to_string(association.id()));
  record.break_line();
  record.add("SharesRaw",
             association.uses_parents_shares() ? "parent" : std::to_string(association.shares()));
  record.add("FairShare", fmt::format("{:.6f}", shown.fair_share()));
  record.add("EffectvUsage", fmt::format("{:.6f}", shown.effective_usage()));
  record.break_line();
  record.add("ParentAccount", association.user().empty() && association.has_parent_id()
                                  ? fmt::format("{}({})", shown.parent_account(), association.parent_id())
                                  : "");
  record.add("DefAssoc", association.is_default() ? "Yes" : "No");
  LimitList limits;
  for (const pb::BindingLimit& limit : shown.limits()) limits.push_back(&limit);
  add_limit_keys(record, kGroupLimitKeys, limits);
  add_limit_keys(record, kAssociationLimitKeys, limits);
  add_limit_keys(record, kJobLimitKeys, limits);
  record.break_line();
  record.add("Comment", view::or_null(association.comment()));
  return record.text();
}

// Slurm's layout: a heading, then each name with its limits further in.
std::string describe_qos_parts(std::string_view heading, std::string_view kinds,
                               const std::map<std::string, LimitList>& parts, std::span<const LimitKey> keys,
                               const Style& style) {
  const auto line = [&](std::size_t indent) {
    return style.one_line ? " " : "\n" + std::string(indent, ' ');
  };
  std::string text = line(3).append(heading);
  if (parts.empty()) text += fmt::format("{}No {}", line(6), kinds);
  for (const auto& [name, limits] : parts) {
    text += line(5) + printable(name);
    for (const LimitKey& key : keys) {
      text += fmt::format("{}{}={}", key.place == Place::new_line ? line(7) : " ", key.name,
                          printable(limit_cell(limits, key.kind)));
    }
  }
  return text;
}

std::string describe_qos_record(const pb::QosLimits& shown, const Style& style) {
  LimitList own;
  std::map<std::string, LimitList> by_account;
  std::map<std::string, LimitList> by_user;
  for (const pb::BindingLimit& limit : shown.limits()) {
    (limit.has_user()      ? by_user[limit.user()]
     : limit.has_account() ? by_account[limit.account()]
                           : own)
        .push_back(&limit);
  }
  std::map<std::string, LimitList> by_user_and_uid;
  for (auto& [user, limits] : by_user) by_user_and_uid[with_uid(user)] = std::move(limits);

  Record record(style);
  record.add("QOS", fmt::format("{}({})", shown.qos().name(), shown.qos().id()));
  add_limit_keys(record, kGroupLimitKeys, own);
  add_limit_keys(record, kJobLimitKeys, own);
  add_limit_keys(record, kQosLimitKeys, own);
  record.break_line();
  record.add("Priority", std::to_string(shown.qos().priority()));
  return fmt::format("{}{}{}\n{}", trim(record.text()),
                     describe_qos_parts("Account Limits", "Accounts", by_account, kPerAccountKeys, style),
                     describe_qos_parts("User Limits", "Users", by_user_and_uid, kPerUserKeys, style),
                     style.one_line ? "" : "\n");
}

Result<> take_record_kinds(std::string_view kinds, pb::LimitsQuery& query) {
  for (const std::string_view kind : split_list(kinds)) {
    if (starts_with_any_case("users", kind)) {
      query.set_wants_users(true);
    } else if (starts_with_any_case("associations", kind)) {
      query.set_wants_associations(true);
    } else if (starts_with_any_case("qos", kind)) {
      query.set_wants_qos(true);
    } else {
      return fail("invalid flag '{}': the flags are users, assoc and qos", kind);
    }
  }
  return {};
}

Result<pb::LimitsQuery> parse_limits_query(Arguments words) {
  pb::LimitsQuery query;
  const std::pair<std::string_view, google::protobuf::RepeatedPtrField<std::string>*> lists[] = {
      {"users", query.mutable_users()}, {"accounts", query.mutable_accounts()}, {"qos", query.mutable_qos()}};
  for (const std::string_view word : words) {
    const std::size_t equals = word.find('=');
    const std::string_view key = word.substr(0, equals);
    const auto* list =
        std::ranges::find_if(lists, [&](const auto& each) { return starts_with_any_case(each.first, key); });
    if (equals == 0 || equals == std::string_view::npos ||
        (list == std::end(lists) && !starts_with_any_case("flags", key)))
      return fail("invalid entity:{} for keyword:show assoc_mgr", word);
    if (list == std::end(lists)) {
      ALLOT_TRY(take_record_kinds(word.substr(equals + 1), query));
      continue;
    }
    for (const std::string_view name : split_list(word.substr(equals + 1)))
      list->second->Add(std::string(name));
  }
  if (!query.wants_users() && !query.wants_associations() && !query.wants_qos())
    ALLOT_TRY(take_record_kinds("users,assoc,qos", query));
  return query;
}

}  // namespace

int show_assoc_mgr(const Query& query) {
  const auto wanted = parse_limits_query(query.words);
  if (!wanted) return listing::complain(printable(wanted.error().message));
  pb::Request request;
  *request.mutable_limits_query() = *wanted;
  std::string_view section;
  const auto print_in = [&](std::string_view name, const std::string& record) {
    if (std::exchange(section, name) != name) print(fmt::format("{} Records\n\n", name));
    print(record);
  };
  for (bool more = true; more;) {
    const auto reply = query.client.call(request);
    if (!reply) return report_error("scontrol", printable(reply.error().message));
    if (!request.limits_query().has_cursor()) print("Current Association Manager state\n\n");
    const pb::LimitsView& page = reply->limits_view();
    for (const auto& user : page.users()) print_in("User", describe_user_record(user, query.style));
    for (const auto& association : page.associations())
      print_in("Association", describe_association_record(association, page.cluster(), query.style));
    for (const auto& qos : page.qos()) {
      print_in("QOS", describe_qos_record(qos, query.style));
      if (qos.is_cut_short())
        report_warning("scontrol",
                       "that QOS has more users or accounts: choose some with users= or accounts=");
    }
    more = page.has_cursor();
    request.mutable_limits_query()->set_cursor(page.cursor());
  }
  return 0;
}

}  // namespace allot::cli::show
