#include "cli/slurm/sacctmgr/columns.h"

#include "base/hostlist.h"
#include "base/text.h"
#include "base/time.h"
#include "base/version.h"
#include "model/accounts/limit_kinds.h"
#include "model/accounts/spelling.h"

namespace allot::cli::sacctmgr {
namespace {

using Text = std::string;

Text first_of(std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    if (!text.empty()) return Text(text);
  }
  return {};
}

Text number_if(bool is_there, std::uint64_t number) { return is_there ? std::to_string(number) : ""; }
Text factor_if(bool is_there, double factor) { return is_there ? fmt::format("{:.6f}", factor) : ""; }
Text seconds_if(bool is_there, std::uint32_t seconds) {
  return is_there ? format_long_duration(std::chrono::seconds{seconds}) : "";
}
Text no_text(const Line& /*line*/) { return {}; }

const pb::Qos& qos_in(const Line& line) { return line.entry().qos(); }

Text account_text(const Line& line) {
  return Text(line.indent, ' ') + first_of({line.association().account(), line.entry().account().name()});
}

Text name_text(const Line& line) {
  const pb::RegistryEntry& entry = line.entry();
  return first_of({entry.qos().name(), entry.account().name(), entry.member().name(), entry.cluster().name(),
                   entry.wckey().name()});
}

Text id_text(const Line& line) {
  const std::uint32_t id = std::max({line.association().id(), qos_in(line).id(), line.entry().wckey().id()});
  return number_if(id > 0 && !line.entry().has_cluster(), id);
}

Text shares_text(const Line& line) {
  return line.association().uses_parents_shares()
             ? "parent"
             : number_if(line.has_association(), line.association().shares());
}

Text priority_text(const Line& line) {
  if (line.entry().has_qos()) return std::to_string(qos_in(line).priority());
  return number_if(line.association().has_priority(), line.association().priority());
}

Text flags_of(const Line& line) {
  return line.entry().account().users_are_coordinators() ? "UsersAreCoords" : model::flags_text(qos_in(line));
}

Text qos_names(const Line& line) {
  const pb::Association& association = line.association();
  return association.replaces_qos() ? join(association.qos())
                                    : first_of({model::qos_list_text(association), qos_in(line).name()});
}

Text parent_name(const Line& line) {
  const auto& lineage = line.place->lineage();
  return line.association().has_user() || lineage.empty() ? "" : *lineage.rbegin();
}

// /science/physics/0-ada/gpu/
Text lineage_text(const Line& line) {
  const pb::Association& association = line.association();
  if (!line.has_association()) return {};
  Text text = "/";
  for (int at = 1; at < line.place->lineage_size(); ++at) text += line.place->lineage(at) + '/';
  if (association.has_parent_id())
    text += (association.has_user() ? "0-" + association.user() : association.account()) + '/';
  return association.has_partition() ? text + association.partition() + '/' : text;
}

const Controller& controller_of(const Line& line) {
  static const Controller kNoController;
  return line.controller != nullptr ? *line.controller : kNoController;
}

// clang-format off
constexpr Column<Line> kRegistryColumns[] = {
    {"Ac.count|Acct", "Account", 10, account_text},
    {"Ad.minLevel", "Admin", 9,
     [](const Line& line) { return Text(line.entry().has_member() ? model::level_text(line.entry().member().admin_level()) : ""); }},
    {"Cla.ssification", "Class", 9, no_text},
    {"Cl.uster", "Cluster", 10,
     [](const Line& line) { return first_of({line.association().cluster(), line.entry().cluster().name(), line.entry().wckey().cluster()}); }},
    {"Com.ment", "Comment", 30, [](const Line& line) { return line.association().comment(); }},
    {"ControlH.ost", "ControlHost", 15, [](const Line& line) { return controller_of(line).host; }},
    {"ControlP.ort", "ControlPort", 12, [](const Line& line) { return controller_of(line).port; }},
    {"Coo.rdinators", "Coord Accounts", 20, [](const Line& line) { return join(line.record->coordination()); }},
    {"DefaultA.ccount|Default|DefAcct", "Def Acct", 10, [](const Line& line) { return line.record->default_account(); }},
    {"DefaultQ.OS|DefQOS", "Def QOS", 9, [](const Line& line) { return line.association().default_qos(); }},
    {"DefaultW.CKey|DefWCKey", "Def WCKey", 10, [](const Line& line) { return line.record->default_wckey(); }},
    {"Des.cription", "Descr", 20,
     [](const Line& line) { return first_of({line.entry().account().description(), qos_in(line).description()}); }},
    {"Fa.irshare|Sh.ares", "Share", 9, shares_text},
    {"Fea.tures", "Features", 20, no_text},
    {"Fed.eration", "Federation", 10, no_text},
    {"FedS.tateRaw", "FedState", 12, no_text},
    {"Fl.ags", "Flags", 20, flags_of},
    {"Gra.ceTime", "GraceTime", 10,
     [](const Line& line) { return seconds_if(line.entry().has_qos(), qos_in(line).grace_seconds()); }},
    {"ID|Index", "ID", 6, id_text},
    {"Lim.itFactor", "LimitFactor", 11,
     [](const Line& line) { return factor_if(qos_in(line).has_limit_factor(), qos_in(line).limit_factor()); }},
    {"Lin.eage", "Lineage", -20, lineage_text},
    {"N.ame", "Name", 10, name_text},
    {"NodeC.ount", "NodeCount", 9, [](const Line& line) { return std::to_string(controller_of(line).nodes.size()); }},
    {"NodeN.ames", "NodeNames", 20, [](const Line& line) { return fold_hostlist(controller_of(line).nodes); }},
    {"O.rganization", "Org", 20, [](const Line& line) { return line.entry().account().organization(); }},
    {"ParentI.D", "ParentID", 8, [](const Line& line) { return number_if(line.has_association(), line.association().parent_id()); }},
    {"Par.entName", "ParentName", 10, parent_name},
    {"Part.ition", "Partition", 10, [](const Line& line) { return line.association().partition(); }},
    {"Pre.empt", "Preempt", 10, [](const Line& line) { return join(qos_in(line).preempts()); }},
    {"PreemptE.xemptTime", "PreemptExemptTime", 19,
     [](const Line& line) { return seconds_if(qos_in(line).has_preempt_exempt_seconds(), qos_in(line).preempt_exempt_seconds()); }},
    {"PreemptM.ode", "PreemptMode", 11,
     [](const Line& line) { return line.entry().has_qos() ? model::preempt_mode_text(qos_in(line)) : ""; }},
    {"Pri.ority", "Priority", 10, priority_text},
    {"Q.OSLevel", "QOS", 20, qos_names},
    {"RPC", "RPC", 5, [](const Line& line) { return std::to_string(line.controller != nullptr ? kProtocolVersion : 0); }},
    {"TRES", "TRES", 20, [](const Line& line) { return controller_of(line).tres; }},
    {"UsageF.actor", "UsageFactor", 11,
     [](const Line& line) { return factor_if(line.entry().has_qos(), qos_in(line).usage_factor()); }},
    {"UsageT.hreshold", "UsageThres", 10,
     [](const Line& line) { return factor_if(qos_in(line).has_usage_threshold(), qos_in(line).usage_threshold()); }},
    {"U.ser", "User", 10,
     [](const Line& line) { return first_of({line.association().user(), line.entry().member().name(), line.entry().wckey().user()}); }},
    {"W.CKey", "WCKey", 10, [](const Line& line) { return line.entry().wckey().name(); }},
};
// clang-format on

struct LimitLook {
  std::string_view heading;
  int width;
};

// Indexed by pb::Limit::Kind.
constexpr LimitLook kLimitLooks[] = {
    {"GrpJobs", 7},           {"GrpJobsAccrue", 13},    {"GrpSubmit", 9},        {"GrpTRES", 13},
    {"GrpTRESMins", 13},      {"GrpTRESRunMins", 13},   {"GrpWall", 11},         {"MaxJobs", 7},
    {"MaxJobsAccrue", 13},    {"MaxSubmit", 9},         {"MaxTRES", 13},         {"MaxTRESPerNode", 14},
    {"MaxTRESMins", 13},      {"MaxWall", 11},          {"MinPrioThres", 12},    {"MinTRES", 13},
    {"MaxJobsPU", 9},         {"MaxJobsPA", 9},         {"MaxJobsAccruePU", 15}, {"MaxJobsAccruePA", 15},
    {"MaxSubmitPU", 11},      {"MaxSubmitPA", 11},      {"MaxTRESPU", 13},       {"MaxTRESPA", 13},
    {"MaxTRESRunMinsPU", 16}, {"MaxTRESRunMinsPA", 16},
};
static_assert(std::size(kLimitLooks) == model::kLimitKinds.size());

// One resource's is headed as it was before there were TRES: GrpCPUs, MaxCPUMins.
LimitLook look_of(const model::LimitKey& key, std::string& storage) {
  const LimitLook& whole = kLimitLooks[key.kind];
  if (key.tres.empty()) return whole;
  const bool is_minutes = model::describe(key.kind).measure == model::LimitKind::Measure::tres_minutes;
  const std::string_view word = key.tres == "mem"    ? "Mem"
                                : key.tres == "node" ? "Nodes"
                                : is_minutes         ? "CPU"
                                                     : "CPUs";
  storage = whole.heading;
  storage.replace(storage.find("TRES"), 4, word);
  const int least = is_minutes ? 11 : key.tres == "mem" ? 7 : 8;
  return {storage, std::max(least, static_cast<int>(storage.size()))};
}

std::optional<ChosenColumn<Line>> find_limit_column(std::string_view name, bool is_of_qos) {
  auto key = model::find_limit_key(name, is_of_qos);
  if (!key) key = model::find_limit_key(name, !is_of_qos);  // As in Slurm, its column is then empty.
  if (!key) return std::nullopt;
  std::string storage;
  const LimitLook look = look_of(*key, storage);
  return ChosenColumn<Line>{Text(look.heading), look.width, [key = *key, is_of_qos](const Line& line) {
                              return model::limit_text(
                                  is_of_qos ? qos_in(line).limits() : line.association().limits(), key.kind,
                                  key.tres);
                            }};
}

Text qos_numbers(const Line& line, const QosIds& ids) {
  std::vector<Text> numbers;
  for (const Text& name : line.association().qos()) {
    if (const auto found = ids.find(name); found != ids.end())
      numbers.push_back(std::to_string(found->second));
  }
  return join(numbers);
}

}  // namespace

std::optional<ChosenColumn<Line>> find_registry_column(std::string_view name, const Listing& listing,
                                                       const QosIds& qos_ids) {
  constexpr int kTreeWidth = -20;
  if (model::spells(kRawQosColumn, name))
    return ChosenColumn<Line>{"QOS_RAW", 10,
                              [&qos_ids](const Line& line) { return qos_numbers(line, qos_ids); }};
  auto column = find_column<Line>(kRegistryColumns, name);
  if (!column) return find_limit_column(name, listing.query.entity() == pb::ENTITY_QOS);
  if (column->heading == "Account" && listing.has(Switch::tree)) column->width = kTreeWidth;
  return column;
}

}  // namespace allot::cli::sacctmgr
