#include "model/accounts/keys.h"

#include <algorithm>

#include "base/text.h"
#include "model/accounts/limit_kinds.h"

namespace allot::model {
namespace {

constexpr unsigned kOfAccount = 1U << pb::ENTITY_ACCOUNT;
constexpr unsigned kOfAssociation = 1U << pb::ENTITY_ASSOCIATION;
constexpr unsigned kOfCluster = 1U << pb::ENTITY_CLUSTER;
constexpr unsigned kOfCoordinator = 1U << pb::ENTITY_COORDINATOR;
constexpr unsigned kOfQos = 1U << pb::ENTITY_QOS;
constexpr unsigned kOfPool = 1U << pb::ENTITY_RESOURCE;
constexpr unsigned kOfUser = 1U << pb::ENTITY_USER;
constexpr unsigned kOfWckey = 1U << pb::ENTITY_WCKEY;
constexpr unsigned kOfBranch = kOfAccount | kOfAssociation | kOfUser;
constexpr unsigned kOfTree = kOfBranch | kOfCluster;

struct KeyRow {
  std::string_view spellings;
  Key meaning;
  unsigned finds;  // The entities that take it after `where`, in an addition, and after `set`.
  unsigned adds;
  unsigned sets;

  bool serves(pb::Entity entity, KeyUse use) const {
    return (std::array{finds, adds, sets}.at(static_cast<std::size_t>(use)) >> entity & 1U) != 0;
  }
};

constexpr KeyRow kKeyRows[] = {
    {"N.ames", Key::account, kOfAccount, kOfAccount, 0},
    {"N.ames", Key::cluster, kOfCluster, kOfCluster, 0},
    {"N.ames|QOS.Level", Key::qos_name, kOfQos, kOfQos, 0},
    {"N.ames", Key::user, kOfUser | kOfCoordinator, kOfUser | kOfCoordinator, 0},
    {"N.ames", Key::wckey, kOfWckey, kOfWckey, 0},
    {"Ac.counts|Acct.s", Key::account, kOfBranch | kOfCoordinator, kOfAccount | kOfUser | kOfCoordinator, 0},
    {"Cl.usters", Key::cluster, kOfTree | kOfWckey, kOfTree | kOfWckey, 0},
    {"Part.itions", Key::partition, kOfBranch, kOfUser, 0},
    {"U.sers", Key::user, kOfBranch | kOfCoordinator | kOfWckey, kOfUser | kOfCoordinator | kOfWckey, 0},
    {"WC.Keys", Key::wckey, kOfWckey, kOfUser | kOfWckey, 0},
    {"Ad.minLevel", Key::admin_level, kOfUser, kOfUser, kOfUser},
    {"Com.ment", Key::comment, 0, kOfTree, kOfTree},
    {"DefaultA.ccount|Default", Key::default_account, kOfUser, kOfUser, kOfUser},
    {"DefaultQ.OS|DefQOS", Key::default_qos, kOfBranch, kOfTree, kOfTree},
    {"DefaultW.CKey", Key::default_wckey, kOfUser, kOfUser, kOfUser},
    {"Des.criptions", Key::description, kOfAccount | kOfQos, kOfAccount | kOfQos, kOfAccount | kOfQos},
    {"Fa.irshare|Sh.ares", Key::shares, 0, kOfTree, kOfTree},
    {"Fl.ags", Key::flags, 0, kOfAccount | kOfQos, kOfAccount | kOfQos},
    {"Gra.ceTime", Key::grace_time, 0, kOfQos, kOfQos},
    {"ID.s", Key::id, kOfAssociation | kOfQos | kOfWckey, 0, 0},
    {"Li.mitFactor", Key::limit_factor, 0, kOfQos, kOfQos},
    {"New.Name", Key::new_name, 0, 0, kOfUser},
    {"OnlyD.efaults", Key::only_defaults, kOfBranch | kOfWckey, 0, 0},
    {"O.rganizations", Key::organization, kOfAccount, kOfAccount, kOfAccount},
    {"Par.ents", Key::parent, kOfAccount | kOfAssociation, kOfAccount, kOfAccount},
    {"Pre.empt", Key::preempt, 0, kOfQos, kOfQos},
    {"PreemptE.xemptTime", Key::preempt_exempt_time, 0, kOfQos, kOfQos},
    {"PreemptM.ode", Key::preempt_mode, kOfQos, kOfQos, kOfQos},
    {"Pri.ority", Key::priority, 0, kOfTree | kOfQos, kOfTree | kOfQos},
    {"Q.OSLevel", Key::qos, kOfBranch, kOfTree, kOfTree},
    {"RawU.sage", Key::raw_usage, 0, 0, kOfBranch | kOfQos},
    {"UsageF.actor", Key::usage_factor, 0, kOfQos, kOfQos},
    {"UsageT.hreshold", Key::usage_threshold, 0, kOfQos, kOfQos},
    {"WithS.ubAccounts", Key::with_subaccounts, kOfBranch, 0, 0},
    {"N.ames", Key::resource, kOfPool, kOfPool, 0},
    {"S.ervers", Key::server, kOfPool, kOfPool, 0},
    {"Cl.usters", Key::cluster, kOfPool, kOfPool, kOfPool},
    {"A.llowed|P.ercentAllowed", Key::allowed, 0, kOfPool, kOfPool},
    {"Cou.nt", Key::count, kOfPool, kOfPool, kOfPool},
    {"D.escriptions", Key::description, kOfPool, kOfPool, kOfPool},
    {"Fl.ags", Key::flags, kOfPool, kOfPool, kOfPool},
    {"ID.s", Key::id, kOfPool, 0, 0},
    {"L.astConsumed", Key::last_consumed, kOfPool, kOfPool, kOfPool},
    {"ServerT.ypes", Key::server_type, kOfPool, kOfPool, kOfPool},
    {"T.ypes", Key::resource_type, kOfPool, kOfPool, kOfPool},
    {"Cla.ssification|Fea.tures|Fed.eration|FedS.tate|RPC|Fl.ags", Key::unsupported, kOfCluster, kOfCluster,
     kOfCluster},
};

// In the order in which Slurm lists them.
constexpr QosFlagName kQosFlagNames[] = {
    {"Deny.OnLimit", pb::Qos::DENY_ON_LIMIT},
    {"Enforce.UsageThreshold", pb::Qos::ENFORCE_USAGE_THRESHOLD},
    {"NoRes.erve", pb::Qos::NO_RESERVE},
    {"PartitionMax.Nodes", pb::Qos::PARTITION_MAX_NODES},
    {"PartitionMin.Nodes", pb::Qos::PARTITION_MIN_NODES},
    {"OverPart.QOS", pb::Qos::OVER_PARTITION_QOS},
    {"PartitionTime.Limit", pb::Qos::PARTITION_TIME_LIMIT},
    {"Requires.Reservation", pb::Qos::REQUIRES_RESERVATION},
    {"NoDec.ay", pb::Qos::NO_DECAY},
    {"UsageFactor.Safe", pb::Qos::USAGE_FACTOR_SAFE},
    {"Rel.ative", pb::Qos::RELATIVE},
};

using WordPair = std::pair<std::string_view, std::string_view>;
constexpr WordPair kResourceWords[] = {{"cpus", "cpu"}, {"cpu", "cpu"},    {"memory", "mem"},
                                       {"mem", "mem"},  {"nodes", "node"}, {"node", "node"}};
constexpr WordPair kScopeWords[] = {{"pa", "PerAccount"},
                                    {"pj", "PerJob"},
                                    {"pn", "PerNode"},
                                    {"pu", "PerUser"},
                                    {"peracct", "PerAccount"},
                                    {"perjob", "PerJob"},
                                    {"peraccount", "PerAccount"},
                                    {"peruser", "PerUser"}};

std::optional<pb::Limit::Kind> first_limit(std::string_view start, std::string_view scope, bool is_of_qos) {
  constexpr std::size_t kShortestLimitKey = 4;
  if (start.size() < kShortestLimitKey) return std::nullopt;
  const auto unfit = is_of_qos ? LimitKind::Holder::association : LimitKind::Holder::qos;
  const auto found = std::ranges::find_if(kLimitKinds, [&](const LimitKind& kind) {
    return kind.holder != unfit && starts_with_any_case(kind.name, start) && kind.name.ends_with(scope);
  });
  if (found == kLimitKinds.end()) return std::nullopt;
  return static_cast<pb::Limit::Kind>(found - kLimitKinds.begin());
}

bool takes_change(Key key) { return key == Key::flags || key == Key::preempt || key == Key::qos; }

Failed refuse_key(pb::Entity entity, KeyUse use, const pb::Setting& setting, std::string_view key) {
  const bool belongs_opposite = std::ranges::any_of(kKeyRows, [&](const KeyRow& row) {
    return use != KeyUse::add && row.serves(entity, use == KeyUse::find ? KeyUse::set : KeyUse::find) &&
           spells(row.spellings, key);
  });
  if (use == KeyUse::find) {
    const bool is_setting = belongs_opposite || find_limit_key(key, entity == pb::ENTITY_QOS);
    return fail("Unknown condition: {}={}{}", setting.key(), setting.value(),
                is_setting ? ". Use keyword 'set' to modify value" : "");
  }
  return fail("Unknown option: {}={}{}", setting.key(), setting.value(),
              belongs_opposite ? ". Use keyword 'where' to modify condition" : "");
}

}  // namespace

bool spells(std::string_view spellings, std::string_view word) {
  for (;;) {
    const std::size_t end = spellings.find('|');
    const std::string_view spelling = spellings.substr(0, end);
    const std::string_view head = spelling.substr(0, spelling.find('.'));
    const std::string_view tail = spelling.substr(std::min(head.size() + 1, spelling.size()));
    if (starts_with_any_case(word, head) && starts_with_any_case(tail, word.substr(head.size()))) return true;
    if (end == std::string_view::npos) return false;
    spellings.remove_prefix(end + 1);
  }
}

std::string main_spelling(std::string_view spellings) {
  std::string name(spellings.substr(0, spellings.find('|')));
  std::erase(name, '.');
  return name;
}

Term term_of(const pb::Setting& setting) {
  Term term{.key = setting.key(), .value = setting.value()};
  if (term.key.ends_with('+') || term.key.ends_with('-')) {
    term.change = term.key.back();
    term.key.remove_suffix(1);
  }
  return term;
}

// After Grp, Max or Min, `CPUs` and its like stand for `TRES`. At the end, `PU` and its like give the scope.
std::optional<LimitKey> find_limit_key(std::string_view word, bool is_of_qos) {
  constexpr std::size_t kFamilyBytes = 3;
  if (word.size() <= kFamilyBytes) return std::nullopt;
  std::string name = to_lower(word);
  std::string_view tres;
  for (const auto& [resource, its_name] : kResourceWords) {
    if (name.compare(kFamilyBytes, resource.size(), resource) != 0) continue;
    name.replace(kFamilyBytes, resource.size(), "tres");
    tres = its_name;
    break;
  }
  auto kind = first_limit(name, {}, is_of_qos);
  for (const auto& [ending, scope] : kScopeWords) {
    if (!kind && name.ends_with(ending))
      kind = first_limit(name.substr(0, name.size() - ending.size()), scope, is_of_qos);
  }
  return kind ? std::optional(LimitKey{*kind, tres}) : std::nullopt;
}

Result<Clause> read_clause(pb::Entity entity, KeyUse use, const pb::Setting& setting) {
  Clause clause{term_of(setting)};
  const auto* row = std::ranges::find_if(kKeyRows, [&](const KeyRow& each) {
    return each.serves(entity, use) && spells(each.spellings, clause.key);
  });
  if (row != std::end(kKeyRows)) {
    clause.meaning = row->meaning;
  } else {
    const bool has_limits = use != KeyUse::find && ((kOfTree | kOfQos) >> entity & 1U) != 0;
    const auto limit = has_limits ? find_limit_key(clause.key, entity == pb::ENTITY_QOS) : std::nullopt;
    if (!limit) return refuse_key(entity, use, setting, clause.key);
    clause.meaning = Key::limit;
    clause.limit = *limit;
  }
  if (clause.meaning == Key::unsupported) return fail(Fault::not_supported, "a cluster's {}", clause.key);
  if (clause.change != 0 && (use == KeyUse::find || !takes_change(clause.meaning)))
    return fail("{} takes `=` here, and not `{}=`", clause.key, clause.change);
  return clause;
}

Failed refuse_value(const Term& term, std::string_view wanted) {
  return fail("Invalid value in {}={}: give {}", term.key, term.value, wanted);
}

std::vector<std::string> key_names(pb::Entity entity, KeyUse use) {
  std::vector<std::string> names;
  for (const KeyRow& row : kKeyRows) {
    if (row.serves(entity, use) && row.meaning != Key::unsupported)
      names.push_back(main_spelling(row.spellings));
  }
  return names;
}

std::span<const QosFlagName> qos_flag_names() { return kQosFlagNames; }

}  // namespace allot::model
