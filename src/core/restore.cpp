// Rebuilds the state from stored records.

#include "core/arrays.h"
#include "core/charging.h"
#include "core/layout.h"
#include "core/receipts.h"
#include "core/revocations.h"
#include "core/steps.h"
#include "core/tokens.h"

namespace allot::core {
namespace {

template <typename Record>
Result<Record> decode(std::string_view bytes) {
  Record record;
  if (!record.ParseFromArray(bytes.data(), static_cast<int>(bytes.size())))
    return fail("it cannot be decoded");
  return record;
}

Result<> restore_submission(State& state, std::string_view encoded) {
  auto submission = std::make_unique<Submission>(state.submission_desk, encoded);
  if (submission->key() == 0) return fail("it cannot be decoded");
  for (const std::uint64_t key : submission->content_keys()) {
    const auto content = state.contents.find(key);
    if (content == state.contents.end()) return fail("its content {} is missing", key);
    ++content->second.users;
  }
  const std::uint64_t key = submission->key();
  state.submissions.emplace_hint(state.submissions.end(), key, std::move(submission));
  return {};
}

Result<> restore_job(State& state, std::string_view encoded) {
  auto job = std::make_unique<Job>(state.job_desk, encoded);
  if (job->key() == JobKey{}) return fail("it cannot be decoded");
  const auto submission = state.submissions.find(job->record().submission_key());
  if (submission == state.submissions.end()) return fail("its submission is missing");
  attach(state, *job, *submission->second);
  if (job->record().has_array_id()) {
    job->array = state.find_array(JobId{job->record().array_id()});
    if (job->array == nullptr) return fail("its array is missing");
    ALLOT_ASSIGN(job->tasks, job->record().has_array_task() ? TaskSet(job->record().array_task())
                                                            : TaskSet::parse(job->record().array_tasks()));
    list_in_array(*job);
  }
  const JobKey key = job->key();
  state.job_keys.emplace_hint(state.job_keys.end(), job->id(), key);
  state.jobs.emplace_hint(state.jobs.end(), key, std::move(job));
  return {};
}

Result<> restore_step(const State& state, pb::StepRecord record) {
  Job* job = state.find_job(JobKey{record.job_key()});
  if (job == nullptr) return fail("its job is missing");
  enter_step(state, *job, std::move(record));
  return {};
}

Result<> restore_record(State& state, pb::Change::Kind kind, std::uint64_t key, std::string_view value) {
  switch (kind) {
    case pb::Change::COUNTERS:
      return decode<pb::Counters>(value).map([&](const auto& counters) { state.counters = counters; });
    case pb::Change::CONTENT: {
      const Content& content = state.contents[key] = {std::make_shared<const std::string>(value)};
      state.content_keys.emplace(*content.bytes, key);
      return {};
    }
    case pb::Change::SUBMISSION: return restore_submission(state, value);
    case pb::Change::ARRAY:
      return decode<pb::ArrayRecord>(value).and_then(
          [&](const auto& record) { return add_array(state, record); });
    case pb::Change::JOB: return restore_job(state, value);
    case pb::Change::NODE:
      return decode<pb::NodeRecord>(value).map(
          [&](const auto& record) { state.node_named(record.name()).record = record; });
    case pb::Change::PARTITIONS:
      return decode<pb::PartitionEdits>(value).map(
          [&](const auto& edits) { restore_partitions(state, edits); });
    case pb::Change::RECEIPT:
      return decode<pb::Receipt>(value).map(
          [&](const auto& bundle) { restore_receipts(state, key, bundle, value); });
    case pb::Change::RESERVATION:
      return decode<pb::Reservation>(value).map(
          [&](const auto& record) { state.reservations[record.name()].record = record; });
    case pb::Change::STEP:
      return decode<pb::StepRecord>(value).and_then(
          [&](auto record) { return restore_step(state, std::move(record)); });
    case pb::Change::REGISTRY:
      return decode<pb::RegistryEntry>(value).map([&](const auto& entry) { state.registry.put(entry); });
    case pb::Change::USAGE:
      return decode<pb::UsageRecord>(value).map(
          [&](const auto& record) { state.ledger.restore(key, record); });
    case pb::Change::REVOCATION: return restore_revocations(state, value);
    case pb::Change::TOKEN: return restore_token(state, value);
    case pb::Change::PAST_ATTEMPT:
    case pb::Change::TRANSACTION:
    case pb::Change::INVENTORY: break;
  }
  return {};
}

}  // namespace

Result<> Core::restore(pb::Change::Kind kind, std::uint64_t key, std::string_view value) {
  state_->tidy(0);
  if (const auto restored = restore_record(*state_, kind, key, value); !restored) {
    return fail("stored record {} of kind {}: {}", key, static_cast<int>(kind), restored.error().message);
  }
  return {};
}

void Core::restored(Time now) {
  // If this clock is behind the last controller's, take_charge() treats it as having been set back.
  state_->now = std::max(now, from_ms(state_->counters.time_ms()));
  state_->ledger.restored(state_->site.utc_offset);
  index_restored_receipts(*state_);
  lay_out(*state_);
}

}  // namespace allot::core
