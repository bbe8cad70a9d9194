#include "simulation/site.h"

#include "config/load.h"
#include "model/change_kinds.h"

namespace allot::simulation {
namespace {

constexpr std::string_view kSlurmConf = R"(
ClusterName=lab
AccountingStorageType=accounting_storage/slurmdbd
PriorityDecayHalfLife=0
PriorityUsageResetPeriod=YEARLY
PreemptType=preempt/partition_prio
PreemptMode=REQUEUE
SelectTypeParameters=CR_Core_Memory
DefMemPerCPU=250
SlurmdTimeout=10
KillWait=2
UnkillableStepTimeout=5
MinJobAge=20
ReturnToService=2
GresTypes=gpu
Licenses=solver:{}
NodeName=n[1-{}] CPUs={} RealMemory={} Gres=gpu:{}
PartitionName=main Nodes=ALL Default=YES
PartitionName=urgent Nodes=ALL PriorityTier=2
)";

core::Site site_of(const Variant& variant) {
  std::string text =
      fmt::format(kSlurmConf, kLicenses, kMachines, kCpusOfANode, kMemoryOfANode, kGpusOfANode);
  if (variant.has_node_hooks) text += "Prolog=/prolog\nEpilog=/epilog\n";
  if (variant.has_controller_hooks) text += "PrologSlurmctld=/prolog\nEpilogSlurmctld=/epilog\n";
  const std::string_view own = variant.is_fenced ? "FenceProgram=/fence\nFenceTimeout=3\n" : "";
  return {.config = config::load_text(text, {}, {}, {.allot_conf = own}).value().config,
          .administrators = {kRoot}};
}

pb::Request adding_accounts() {
  pb::Request request;
  const auto add = [&](pb::Entity entity, const std::map<std::string, std::string>& settings) {
    pb::RegistryChange::Edit& edit = *request.mutable_registry_change()->add_edits();
    edit.set_verb(pb::RegistryChange::Edit::ADD);
    edit.set_entity(entity);
    for (const auto& [key, value] : settings) {
      pb::Setting& setting = *edit.add_set();
      setting.set_key(key);
      setting.set_value(value);
    }
  };
  add(pb::ENTITY_ACCOUNT, {{"Name", "physics"}});
  add(pb::ENTITY_USER, {{"Name", "user1,user2"}, {"Account", "physics"}});
  return request;
}

Installation install(const Variant& variant) {
  const Time long_ago = from_ms(1'899'999'000'000);
  Installation made{site_of(variant)};
  core::Core first(made.site);
  first.restored(long_ago);
  first.take_charge(long_ago);
  const auto reply = first.answer(caller_for(0), adding_accounts(), {}, long_ago);
  ALLOT_ASSERT(reply && reply->registry_changed().records() > 0);
  write_to(first.take_changes(), made.records);
  return made;
}

}  // namespace

void write_to(const pb::Commit& commit, Records& records) {
  for (const pb::Change& change : commit.changes()) {
    if (!change.has_value()) {
      records.erase({change.kind(), change.key()});
    } else if (!model::is_for_history_alone(change.kind())) {
      records[{change.kind(), change.key()}] = change.value();
    }
  }
}

const Installation& installation_of(const Variant& variant) {
  static std::map<Variant, Installation> made;
  const auto found = made.find(variant);
  return found != made.end() ? found->second : made[variant] = install(variant);
}

core::Caller caller_for(std::uint32_t uid) {
  return {Uid{uid},
          Gid{uid},
          {"login", model::CertificateRole::admin},
          uid == 0 ? "root" : fmt::format("user{}", uid),
          "users",
          {"users"}};
}

std::string label_of(const pb::StepRef& ref) {
  return fmt::format("{}.{}{}", ref.job_key(), ref.attempt(), ref.has_step() ? ".extern" : "");
}

}  // namespace allot::simulation
