#include "config/account_keys.h"

#include <unistd.h>

#include <cmath>

#include "config/cluster_values.h"

namespace allot::config {
namespace accounting {
namespace {

using namespace setting;  // NOLINT(google-build-using-namespace): the tables are written in its words.
using model::Enforcement;
using model::PrivateData;
using Entry = Key<ClusterDraft>;

constexpr std::string_view kAlwaysTracked = "cpu|mem|energy|node|billing|fs/disk|vmem|pages";

template <auto... kFlags>
Result<Verdict> enforce(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  Enforcement& enforced = cluster.accounts.enforce;
  enforced.associations |= is_set;
  ((enforced.*kFlags |= is_set), ...);
  cluster.accounts.track_wckeys |= enforced.wckeys;
  return {};
}

std::string show_enforcement(const ClusterDraft& cluster) {
  constexpr std::pair<bool Enforcement::*, std::string_view> kWords[] = {
      {&Enforcement::associations, "associations"},
      {&Enforcement::limits, "limits"},
      {&Enforcement::qos, "qos"},
      {&Enforcement::safe, "safe"},
      {&Enforcement::wckeys, "wckeys"}};
  std::vector<std::string_view> words;
  for (const auto& [flag, word] : kWords) {
    if (cluster.accounts.enforce.*flag) words.push_back(word);
  }
  return words.empty() ? "none" : join(words);
}

Result<Verdict> track_wckeys(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  cluster.accounts.track_wckeys |= is_set;
  return is_set == cluster.accounts.track_wckeys ? Verdict{}
                                                 : in_vain("AccountingStorageEnforce=wckeys turns it on");
}

std::string show_track_wckeys(const ClusterDraft& cluster) {
  return cluster.accounts.track_wckeys ? "Yes" : "No";
}

template <auto... kFlags>
Result<Verdict> hide(ClusterDraft& cluster, std::string_view value) {
  ALLOT_ASSIGN(const bool is_set, read_yes_no(value));
  ((cluster.private_data.*kFlags = is_set), ...);
  return {};
}

Result<Verdict> lua_filter(ClusterDraft& cluster, std::string_view /*value*/) {
  cluster.submit_filter.path = path_within(cluster.folder, "job_submit.lua");
  return {};
}

// What one unit of the resource costs, given `0.25` or, for each 1024 MiB, `0.25G`.
std::optional<double> unit_weight(std::string_view tres, std::string_view text) {
  constexpr std::string_view kSuffixes = "kmgtp";
  const std::size_t suffix = text.empty() ? kSuffixes.npos : kSuffixes.find(to_lower(text).back());
  if (suffix != kSuffixes.npos) text.remove_suffix(1);
  const auto weight = parse_number<double>(text);
  if (!weight || !std::isfinite(*weight) || *weight < 0 || *weight > UINT32_MAX) return std::nullopt;
  if (suffix == kSuffixes.npos) return weight;
  const bool counts_mebibytes = tres == "mem" || tres.starts_with("bb/");
  return *weight / std::pow(1024.0, static_cast<double>(suffix) + (counts_mebibytes ? -1 : 1));
}

constexpr Entry kEnforceFlags[] = {
    {"0|no", needless("it asks for nothing")},
    {"associations|1", enforce<>},
    {"limits|2", enforce<&Enforcement::limits>},
    {"qos", enforce<&Enforcement::qos>},
    {"safe", enforce<&Enforcement::limits, &Enforcement::safe>},
    {"wckeys", enforce<&Enforcement::wckeys>},
    {"all", enforce<&Enforcement::limits, &Enforcement::qos, &Enforcement::safe, &Enforcement::wckeys>},
    {"nojobs|nosteps", lacking("history is always kept")},
};

constexpr Entry kStoreFlags[] = {
    {"job_comment", kAlwaysSo},
    {"job_env|job_extra|job_script|no_stdio", lacking("what history holds is fixed")},
};

// A word covers history too, unless slurmdbd.conf says otherwise.
constexpr Entry kPrivateData[] = {
    {"accounts|account", hide<&PrivateData::accounts>},
    {"events|event", hide<&PrivateData::events>},
    {"jobs|job", hide<&PrivateData::jobs, &PrivateData::history>},
    {"nodes|node", hide<&PrivateData::nodes>},
    {"partitions|partition", hide<&PrivateData::partitions>},
    {"reservations|reservation", hide<&PrivateData::reservations, &PrivateData::past_reservations>},
    {"usage", hide<&PrivateData::usage, &PrivateData::reports>},
    {"users|user", hide<&PrivateData::users>},
    {"all",
     hide<&PrivateData::accounts, &PrivateData::events, &PrivateData::jobs, &PrivateData::history,
          &PrivateData::nodes, &PrivateData::partitions, &PrivateData::reservations,
          &PrivateData::past_reservations, &PrivateData::usage, &PrivateData::reports, &PrivateData::users>},
    {"cloud", kRetired},
};

constexpr Entry kSubmitPlugins[] = {
    {"lua|job_submit/lua", lua_filter},
    {"all_partitions|defaults|logging|partition|pbs|require_timelimit|throttle|job_submit/all_partitions|"
     "job_submit/defaults|job_submit/logging|job_submit/partition|job_submit/pbs|"
     "job_submit/require_timelimit|job_submit/throttle",
     lacking("of the submit plugins only lua is run")},
};

constexpr Entry kAccountKeys[] = {
    Entry{"AccountingStorageType", storage_type}.shows(show_storage_type),
    Entry{"AccountingStorageTRES", tracked_tres}.shows(show_tracked_tres),
    Entry{"AccountingStorageEnforce", kEnforceFlags}.shows(show_enforcement),
    Entry{"TrackWCKey", track_wckeys}.shows(show_track_wckeys),
    Entry{"AccountingStoreFlags", kStoreFlags}.shows(kUnset),
    Entry{"PrivateData", kPrivateData}.shows("none"),
    Entry{"JobSubmitPlugins", kSubmitPlugins}.shows(kUnset),
};

}  // namespace
}  // namespace accounting

Keys<ClusterDraft> account_keys() { return accounting::kAccountKeys; }

bool is_tres_name(std::string_view name) {
  const std::size_t slash = name.find('/');
  if (slash == std::string_view::npos)
    return !find_spelling("cpu|mem|node|billing|energy|vmem|pages", name).empty();
  return slash + 1 < name.size() && !find_spelling("gres|license|bb|fs|ic", name.substr(0, slash)).empty();
}

bool is_requestable(const ClusterDraft& cluster, std::string_view tres) {
  const auto is_gres = [&](const std::string& name) {
    return equals_any_case(tres.substr(0, tres.find(':')), "gres/" + name);
  };
  const auto is_license = [&](const model::License& license) {
    return equals_any_case(tres, "license/" + license.name);
  };
  const bool is_pool = tres.starts_with("license/") && tres.find('@') != std::string_view::npos;
  return is_pool || !find_spelling("cpu|mem|node|billing", tres).empty() ||
         std::ranges::any_of(cluster.gres_types, is_gres) ||
         std::ranges::any_of(cluster.licenses, is_license);
}

void check_accounting(const ClusterDraft& cluster, std::span<const Pair> pairs, Findings& findings) {
  for (const std::string& tres : cluster.tracked_tres) {
    if (!find_spelling(accounting::kAlwaysTracked, tres).empty() || is_requestable(cluster, tres)) continue;
    findings.doubt(last_place_of("AccountingStorageTRES", pairs),
                   fmt::format("{:.60} is never counted: no job can ask for it", tres));
  }
  const std::string& script = cluster.submit_filter.path;
  if (!cluster.folder.empty() && !script.empty() && access(script.c_str(), F_OK) != 0) {
    findings.doubt(last_place_of("JobSubmitPlugins", pairs),
                   "job_submit.lua is not beside slurm.conf, and every job is refused until it is");
  }
}

Result<Verdict> read_billing_weights(pb::Partition& partition, std::string_view value) {
  partition.clear_billing_weights();
  partition.clear_billing_weights_text();
  Verdict verdict;
  for (const std::string_view item : split_list(value)) {
    const std::vector<std::string_view> sides = split(item, '=');
    const std::string name = to_lower(trim(sides[0]));
    const auto weight = sides.size() == 2 ? accounting::unit_weight(name, trim(sides[1])) : std::nullopt;
    if (!weight) return fail("expected TRES=WEIGHT, such as CPU=1.0 or Mem=0.25G");
    if (!is_tres_name(name))
      return fail("\"{:.60}\" is not one of cpu, mem, node, gres/NAME and license/NAME", name);
    if (std::ranges::count(partition.billing_weights(), name, &pb::Partition::BillingWeight::tres) > 0)
      return fail("{:.60} is named twice", name);
    if (name == "billing") continue;  // It is the result.
    if (find_spelling("cpu|mem|node|gres|license", name.substr(0, name.find('/'))).empty()) {
      verdict = lacking("only CPUs, memory, nodes, GRES and licences are billed");
      continue;
    }
    pb::Partition::BillingWeight& entry = *partition.add_billing_weights();
    entry.set_tres(name);
    entry.set_weight(*weight);
  }
  if (!value.empty()) partition.set_billing_weights_text(std::string(value));
  return verdict;
}

}  // namespace allot::config
