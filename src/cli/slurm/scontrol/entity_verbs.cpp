// create, update and delete.

#include "cli/slurm/scontrol/requests.h"
#include "cli/slurm/scontrol/verbs.h"
#include "cli/terminal.h"

namespace allot::cli::scontrol {
namespace {

enum class EntityKind { job, reservation, node, partition, unsupported };

struct Entity {
  std::string_view name;
  EntityKind kind;
};

// A job has a Partition and a partition has Nodes, so where several of these keys occur, the first row
// counts.
constexpr Entity kEntities[] = {
    {"JobId|Job|JobName|Name", EntityKind::job},
    {"ReservationName|Reservations", EntityKind::reservation},
    {"NodeName", EntityKind::node},
    {"StepId|SlurmctldDebug|SuspendExcNodes|SuspendExcParts|SuspendExcStates", EntityKind::unsupported},
    {"PartitionName", EntityKind::partition},
};

struct Subject {
  const Entity* entity = nullptr;
  const Assignment* naming = nullptr;
};

Subject find_subject(std::span<const Assignment> assignments) {
  Subject subject;
  for (const Assignment& assignment : assignments) {
    const auto* entity = find_keyword<Entity>(kEntities, assignment.key);
    if (entity != nullptr && (subject.entity == nullptr || entity < subject.entity))
      subject = {entity, &assignment};
  }
  return subject;
}

bool is_of_reservation(const Assignment& assignment) {
  const auto* entity = find_keyword<Entity>(kEntities, assignment.key);
  return entity != nullptr && entity->kind == EntityKind::reservation;
}

Result<> update_jobs(Session& session, std::span<const Assignment> assignments) {
  ALLOT_ASSIGN(const ParsedJobUpdate parsed, parse_job_update(assignments));
  for (const std::string& warning : parsed.warnings) report_warning("scontrol", warning);
  pb::Request request;
  *request.mutable_job_update() = parsed.update;
  ALLOT_ASSIGN(const pb::Outcomes outcomes, send_for_jobs(session, std::move(request)));
  const auto& names = parsed.update.filter().names();
  if (outcomes.changed() == 0 && !names.empty())
    return fail("scontrol: error: No jobs with name '{}'", names[0]);
  return {};
}

Result<> update_nodes(Session& session, std::span<const Assignment> assignments) {
  pb::Request request;
  ALLOT_ASSIGN(*request.mutable_node_update(), parse_node_update(assignments));
  ALLOT_TRY(send_request(session, std::move(request), "slurm_update error"));
  return {};
}

// The controller knows the partition keys, from slurm.conf.
Result<> change_partition(Session& session, pb::PartitionChange::Verb verb,
                          std::span<const Assignment> assignments, const Assignment& naming,
                          std::string_view failure_prefix) {
  pb::Request request;
  pb::PartitionChange& change = *request.mutable_partition_change();
  change.set_verb(verb);
  for (const Assignment& assignment : assignments) {
    if (!assignment.value) return refuse_input(assignment, "expected Key=Value");
    if (&assignment == &naming) {
      change.set_name(*assignment.value);
      continue;
    }
    pb::Setting& setting = *change.add_settings();
    setting.set_key(assignment.change == 0 ? assignment.key : assignment.key + assignment.change);
    setting.set_value(*assignment.value);
  }
  ALLOT_TRY(send_request(session, std::move(request), failure_prefix));
  return {};
}

}  // namespace

Result<> create_entity(Session& session, Arguments words) {
  const std::vector<Assignment> assignments = parse_assignments(words);
  if (std::ranges::any_of(assignments, is_of_reservation))
    return change_reservation(session, pb::PartitionChange::CREATE, assignments);
  const auto [entity, naming] = find_subject(assignments);
  if (entity == nullptr || entity->kind == EntityKind::job) {
    return fail("scontrol: error: Invalid creation entity: {}", words[0]);
  }
  if (entity->kind != EntityKind::partition) return fail(Fault::not_supported, "create {}", naming->key);
  return change_partition(session, pb::PartitionChange::CREATE, assignments, *naming,
                          "Error creating the partition");
}

Result<> update_entity(Session& session, Arguments words) {
  const std::vector<Assignment> assignments = parse_assignments(words);
  const auto [entity, naming] = find_subject(assignments);
  if (entity == nullptr) {
    return fail(
        "No valid entity in update command\nIt must include \"JobId\", \"JobName\", \"NodeName\", "
        "\"PartitionName\" or \"ReservationName\"");
  }
  if (entity->kind == EntityKind::job) return update_jobs(session, assignments);
  if (entity->kind == EntityKind::node) return update_nodes(session, assignments);
  if (entity->kind == EntityKind::reservation)
    return change_reservation(session, pb::PartitionChange::UPDATE, assignments);
  if (entity->kind == EntityKind::unsupported) return fail(Fault::not_supported, "update {}", naming->key);
  if (assignments.size() < 2) return fail("scontrol: error: No changes specified");
  return change_partition(session, pb::PartitionChange::UPDATE, assignments, *naming, "slurm_update error");
}

Result<> delete_entity(Session& session, Arguments words) {
  const std::vector<Assignment> assignments = parse_assignments(words);
  const auto [entity, naming] = find_subject(assignments);
  if (entity == nullptr || entity->kind == EntityKind::job || assignments.size() > 1) {
    return fail("Invalid deletion entity: {}", join(words, " "));
  }
  if (entity->kind == EntityKind::reservation)
    return change_reservation(session, pb::PartitionChange::DELETE, assignments);
  if (entity->kind != EntityKind::partition) return fail(Fault::not_supported, "delete {}", naming->key);
  return change_partition(session, pb::PartitionChange::DELETE, assignments, *naming,
                          "delete_partition " + naming->typed);
}

}  // namespace allot::cli::scontrol
