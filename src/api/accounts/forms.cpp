#include "api/accounts/forms.h"

#include <algorithm>

#include "api/accounts/values.h"
#include "model/accounts/limit_kinds.h"

namespace allot::api::accounts {
namespace {

using Edit = pb::RegistryChange::Edit;
using SettingList = google::protobuf::RepeatedPtrField<pb::Setting>;

constexpr Setter setter(std::string_view path, const Schema& type, std::string_view key,
                        Setter::Convert convert = spell::unless_blank) {
  return {{path, &type, key}, key, convert};
}

// A field of a listing's shape, which has its type and help there.
constexpr Setter sets(std::string_view path, std::string_view key,
                      Setter::Convert convert = spell::unless_blank) {
  return {{path}, key, convert};
}

constexpr Setter kAssociationSetters[] = {
    setter("comment", kText, "Comment"),
    setter("defaultqos", kText, "DefaultQOS"),
    setter("grpjobs", kLimit, "GrpJobs", spell::limit),
    setter("grpjobsaccrue", kLimit, "GrpJobsAccrue", spell::limit),
    setter("grpsubmitjobs", kLimit, "GrpSubmitJobs", spell::limit),
    setter("grptres", kTresList, "GrpTRES", spell::limit),
    setter("grptresmins", kTresList, "GrpTRESMins", spell::limit),
    setter("grptresrunmins", kTresList, "GrpTRESRunMins", spell::limit),
    setter("grpwall", kLimit, "GrpWall", spell::limit),
    setter("maxjobs", kLimit, "MaxJobs", spell::limit),
    setter("maxjobsaccrue", kLimit, "MaxJobsAccrue", spell::limit),
    setter("maxsubmitjobs", kLimit, "MaxSubmitJobs", spell::limit),
    setter("maxtresminsperjob", kTresList, "MaxTRESMinsPerJob", spell::limit),
    setter("maxtresperjob", kTresList, "MaxTRESPerJob", spell::limit),
    setter("maxtrespernode", kTresList, "MaxTRESPerNode", spell::limit),
    setter("maxwalldurationperjob", kLimit, "MaxWallDurationPerJob", spell::limit),
    setter("minpriothresh", kLimit, "MinPrioThreshold", spell::limit),
    {{"maxtresrunmins"}},
    setter("parent", kText, "Parent"),
    setter("priority", kLimit, "Priority", spell::as_it_is),
    setter("qoslevel", kTexts, "QOS"),
    setter("fairshare", kInteger, "Fairshare", spell::shares),
};
constexpr Table<Setter> kAssociationSettings{"assoc_rec_set", kAssociationSetters};

constexpr Setter kNewAssociation{{"association_condition/association", &kAssociationSettings, "Set on each"}};

constexpr Setter kAccountsSetters[] = {
    setter("association_condition/accounts", kTexts, "Accounts"),
    kNewAssociation,
    setter("association_condition/clusters", kTexts, "Clusters"),
    setter("account/description", kText, "Description"),
    setter("account/organization", kText, "Organization"),
};

constexpr Setter kUsersSetters[] = {
    setter("association_condition/accounts", kTexts, "Accounts"),
    kNewAssociation,
    setter("association_condition/clusters", kTexts, "Clusters"),
    setter("association_condition/partitions", kTexts, "Partitions"),
    setter("association_condition/users", kTexts, "Users"),
    setter("association_condition/wckeys", kTexts, "WCKeys"),
    setter("user/adminlevel", kTexts, "AdminLevel", spell::level),
    setter("user/defaultaccount", kText, "DefaultAccount"),
    setter("user/defaultwckey", kText, "DefaultWCKey"),
    {{"user/defaultqos"}},
};

constexpr Setter kOfAccount[] = {
    sets("name", "Name", spell::one_name),
    sets("description", "Description"),
    sets("organization", "Organization"),
    sets("flags", "Flags"),
};

constexpr Setter kOfUser[] = {
    sets("name", "Name", spell::one_name),
    sets("administrator_level", "AdminLevel", spell::level),
    sets("default/account", "DefaultAccount"),
    sets("default/wckey", "DefaultWCKey"),
};

constexpr Setter kOfQos[] = {
    sets("name", "Name", spell::one_name),
    sets("description", "Description"),
    sets("flags", "Flags", spell::qos_flags),
    sets("id", "", spell::not_needed),
    sets("limits/grace_time", "GraceTime", spell::or_cleared),
    sets("limits/factor", "LimitFactor", spell::factor),
    sets("preempt/list", "Preempt", spell::as_it_is),
    sets("preempt/mode", "PreemptMode", spell::preempt_mode),
    sets("preempt/exempt_time", "PreemptExemptTime", spell::seconds),
    sets("priority", "Priority", spell::or_cleared),
    sets("usage_factor", "UsageFactor", spell::factor),
    sets("usage_threshold", "UsageThreshold", spell::factor),
};

constexpr Setter kOfAssociation[] = {
    sets("account", "Account", spell::one_name),
    sets("cluster", "Cluster", spell::one_name),
    sets("partition", "Partition", spell::one_name),
    sets("user", "User", spell::one_name),
    sets("comment", "Comment", spell::as_it_is),
    sets("default/qos", "DefaultQOS"),
    sets("id", "", spell::not_needed),
    sets("is_default", "DefaultAccount",
         [](const In& value) -> spell::Spelling {
           ALLOT_ASSIGN(const bool is_default, value.boolean());
           return is_default ? spell::Spelling("")
                             : spell::Spelling();  // association_edit() fills in the name.
         }),
    sets("lineage", "", spell::not_needed),
    sets("parent_account", "Parent"),
    sets("priority", "Priority", spell::as_it_is),
    sets("qos", "QOS"),
    sets("shares_raw", "Fairshare", spell::shares),
};

struct Listed {
  pb::Entity entity;
  const Schema* reply;
  std::span<const Setter> setters;
};

constexpr Listed kListed[] = {
    {pb::ENTITY_ACCOUNT, &kAccountsReply, kOfAccount},
    {pb::ENTITY_ASSOCIATION, &kAssociationsReply, kOfAssociation},
    {pb::ENTITY_QOS, &kQosReply, kOfQos},
    {pb::ENTITY_USER, &kUsersReply, kOfUser},
};

void put(SettingList& settings, std::string_view key, std::string value) {
  pb::Setting& setting = *settings.Add();
  setting.set_key(std::string(key));
  setting.set_value(std::move(value));
}

// Takes it out. Empty if it was not there.
std::string take(SettingList& settings, std::string_view key) {
  const auto found =
      std::find_if(settings.begin(), settings.end(), [&](const auto& each) { return each.key() == key; });
  if (found == settings.end()) return "";
  std::string value = found->value();
  settings.erase(found);
  return value;
}

Result<> apply(const Setter& setter, const In& value, SettingList& settings) {
  spell::Spelling text = setter.convert(value);
  if (!text) return in_field(setter.path, text.error());
  if (*text) put(settings, setter.key, std::move(**text));
  return {};
}

Result<> read_setters(const Table<Setter>& form, const In& object, SettingList& settings) {
  ALLOT_ASSIGN(const auto fields, match_fields(form, object));
  for (const auto& [index, value] : fields) {
    const Setter& row = form.rows[index];
    ALLOT_TRY(row.type == &kAssociationSettings ? read_setters(kAssociationSettings, value, settings)
                                                : apply(row, value, settings));
  }
  return {};
}

Result<SettingList> read_record(const Schema& shape, std::span<const Setter> setters, const In& object) {
  SettingList settings;
  ALLOT_ASSIGN(const auto fields, match_fields(shape, object));
  for (const auto& [index, value] : fields) {
    const Property& field = shape.at(shape, index);
    if (const auto known = std::ranges::find(setters, field.path, &Setter::path); known != setters.end()) {
      ALLOT_TRY(apply(*known, value, settings));
    } else if (std::ranges::count(model::kLimitKinds, field.help, &model::LimitKind::name) > 0) {
      ALLOT_TRY(apply(sets(field.path, field.help, spell::limit), value, settings));
    } else if (!value.is_blank()) {
      return fail(Fault::not_supported, "setting the field \"{}\"", field.path);
    }
  }
  return settings;
}

// An association is changed by way of its user, or else its account.
Edit edit_at(const pb::Association& place) {
  Edit edit;
  edit.set_entity(place.user().empty() ? pb::ENTITY_ACCOUNT : pb::ENTITY_USER);
  put(*edit.mutable_where(), "Account", place.account());
  if (!place.cluster().empty()) put(*edit.mutable_where(), "Cluster", place.cluster());
  if (place.user().empty()) return edit;
  put(*edit.mutable_where(), "User", place.user());
  put(*edit.mutable_where(), "Partition", place.partition());
  return edit;
}

Result<Edit> association_edit(SettingList& settings) {
  pb::Association place;
  place.set_account(take(settings, "Account"));
  place.set_cluster(take(settings, "Cluster"));
  place.set_partition(take(settings, "Partition"));
  place.set_user(take(settings, "User"));
  if (place.account().empty()) return fail("an association needs an account");
  if (place.user().empty() && !place.partition().empty())
    return fail("only a user's association has a partition");
  for (pb::Setting& setting : settings) {
    if (setting.key() == "DefaultAccount") setting.set_value(place.account());
  }
  return edit_at(place);
}

Result<Edit> named_edit(pb::Entity entity, SettingList& settings) {
  Edit edit;
  edit.set_entity(entity);
  put(*edit.mutable_where(), "Name", take(settings, "Name"));
  if (edit.where(0).value().empty()) return fail("each record needs a name");
  return edit;
}

Result<> add_edit(const Ask& ask, pb::Entity entity, SettingList settings, pb::RegistryChange& change) {
  const bool is_place = entity == pb::ENTITY_ASSOCIATION;
  ALLOT_ASSIGN(Edit edit, is_place ? association_edit(settings) : named_edit(entity, settings));
  pb::RegistryQuery query;
  query.set_entity(entity);
  *query.mutable_where() = edit.where();
  if (is_place && edit.entity() == pb::ENTITY_ACCOUNT) add_condition(query, "User", "");
  bool exists = false;
  ALLOT_TRY(visit_rows(ask, std::move(query), [&](const pb::RegistryRow& /*row*/) -> Result<> {
    exists = true;
    return {};
  }));
  if (exists && settings.empty()) return {};
  edit.set_verb(exists ? Edit::MODIFY : Edit::ADD);
  *edit.mutable_set() = std::move(settings);
  if (!exists) {
    for (const pb::Setting& name : std::exchange(*edit.mutable_where(), {})) {
      if (!name.value().empty()) *edit.add_set() = name;
    }
  }
  *change.add_edits() = std::move(edit);
  return {};
}

}  // namespace

constinit const Table<Setter> kAccountsAddition{"openapi_accounts_add_cond_resp", kAccountsSetters};
constinit const Table<Setter> kUsersAddition{"openapi_users_add_cond_resp", kUsersSetters};

Result<pb::RegistryChange> read_records(const Ask& ask, pb::Entity entity, const In& body) {
  const Listed& listed = *std::ranges::find(kListed, entity, &Listed::entity);
  const Property& list = listed.reply->at(*listed.reply, 0);
  std::vector<In> records;
  for (const auto& [name, value] : body.members()) {
    if (name == list.path) {
      records = value.items();
    } else if (name != "meta" && name != "errors" &&
               name != "warnings") {  // A listing may be sent back whole.
      return fail("{} has no field \"{:.60}\"", listed.reply->name, name);
    }
  }
  if (records.empty()) return fail("the body must have records in the list \"{}\"", list.path);
  if (records.size() > kMostRecordsInARequest)
    return fail(Fault::too_large, "a request may have {} records", kMostRecordsInARequest);
  pb::RegistryChange change;
  for (const In& record : records) {
    ALLOT_ASSIGN(SettingList settings, read_record(*list.type->item, listed.setters, record));
    ALLOT_TRY(add_edit(ask, entity, std::move(settings), change));
  }
  return change;
}

Result<pb::RegistryChange> read_addition(pb::Entity entity, const In& body) {
  pb::RegistryChange change;
  Edit& edit = *change.add_edits();
  edit.set_verb(Edit::ADD);
  edit.set_entity(entity);
  ALLOT_TRY(read_setters(entity == pb::ENTITY_USER ? kUsersAddition : kAccountsAddition, body,
                         *edit.mutable_set()));
  return change;
}

Edit removal_of(const pb::Association& association) {
  Edit edit = edit_at(association);
  edit.set_verb(Edit::REMOVE);
  return edit;
}

}  // namespace allot::api::accounts
