#include "core/state.h"

#include "core/charging.h"
#include "core/steps.h"
#include "core/waits.h"

namespace allot::core {
namespace {

constexpr Duration kWaitWorthStoring{500};

void drop_content(State& state, std::uint64_t key) {
  const auto content = state.contents.find(key);
  if (--content->second.users > 0) return;
  state.content_keys.erase(*content->second.bytes);
  state.contents.erase(content);
  state.journal.erase(pb::Change::CONTENT, key);
}

}  // namespace

void Journal::put(pb::Change::Kind kind, std::uint64_t key, std::string value) {
  erase(kind, key);
  commit.mutable_changes()->rbegin()->set_value(std::move(value));
}

void Journal::erase(pb::Change::Kind kind, std::uint64_t key) {
  pb::Change& change = *commit.add_changes();
  change.set_kind(kind);
  change.set_key(key);
  ++edits;
}

Job* State::find_job(JobKey key) const {
  if (last_found != nullptr && last_found->key() == key) return last_found;
  const auto found = jobs.find(key);
  return found == jobs.end() ? nullptr : last_found = found->second.get();
}

Job* State::find_job(JobId id) const {
  const auto found = job_keys.find(id);
  return found == job_keys.end() ? nullptr : find_job(found->second);
}

Array* State::find_array(JobId id) {
  const auto found = arrays.find(id);
  return found == arrays.end() ? nullptr : &found->second;
}

const Reservation* State::find_reservation(std::string_view name) const {
  const auto found = reservations.find(name);
  return found == reservations.end() ? nullptr : &found->second;
}

Node& State::node_named(const std::string& name) {
  Node*& node = node_finder[name];
  if (node != nullptr) return *node;
  node = &nodes[name];
  node->record.set_name(name);
  return *node;
}

std::uint64_t State::new_key() {
  journal.counters = true;
  const std::uint64_t key = std::max<std::uint64_t>(counters.next_key(), 1);
  counters.set_next_key(key + 1);
  return key;
}

JobId State::new_job_id() {
  journal.counters = true;
  const model::Settings& limits = settings();
  while (true) {  // Submission keeps the number of jobs below the number of ids.
    const std::uint32_t next = counters.next_job_id();
    const JobId id{next < limits.first_job_id || next > limits.max_job_id ? limits.first_job_id : next};
    counters.set_next_job_id(raw(id) + 1);
    if (!job_keys.contains(id) && !arrays.contains(id)) return id;
  }
}

std::optional<JobId> State::new_job_ids(std::uint32_t count) {
  constexpr int kMostRunsTried = 1000;
  JobId first = new_job_id();
  int tried = 0;
  for (std::uint32_t found = 1; found < count;) {
    if (const JobId next = new_job_id(); raw(next) == raw(first) + found) {
      ++found;
    } else {
      if (++tried == kMostRunsTried) return std::nullopt;
      first = next;
      found = 1;
    }
  }
  return first;
}

void State::save(Job& job) {
  if (!job.set_dirty(true)) journal.jobs.push_back(job.key());
  if (job.work) follow_ups.works.insert(job.key());
  if (job.record().has_het_id()) follow_ups.components.emplace(JobId{job.record().het_id()}, job.key());
  ++journal.edits;
}

void State::save(const Array& array) {
  journal.arrays.insert(JobId{array.record.id()});
  ++journal.edits;
}

void State::save(Node& node) {
  if (!node.record.has_key()) node.record.set_key(new_key());
  journal.nodes.emplace(node.record.key(), &node);
  ++journal.edits;
}

std::uint64_t intern_content(State& state, const std::string& bytes) {
  if (const auto known = state.content_keys.find(bytes); known != state.content_keys.end())
    return known->second;
  const std::uint64_t key = state.new_key();
  const Content& content = state.contents[key] = {std::make_shared<const std::string>(bytes)};
  state.content_keys.emplace(*content.bytes, key);
  state.journal.put(pb::Change::CONTENT, key, bytes);
  return key;
}

Submission& add_submission(State& state, pb::Submission record) {
  record.set_key(state.new_key());
  state.journal.put(pb::Change::SUBMISSION, record.key(), record.SerializeAsString());
  const std::uint64_t key = record.key();
  auto submission = std::make_unique<Submission>(state.submission_desk, std::move(record));
  for (const std::uint64_t content : submission->content_keys()) ++state.contents.at(content).users;
  return *state.submissions.emplace_hint(state.submissions.end(), key, std::move(submission))->second;
}

void attach(State& state, Job& job, Submission& submission) {
  ++submission.users;
  if (job.submission != nullptr) {
    detach(state, job);
  } else {
    absl::btree_set<JobKey>& owned = state.owned_jobs[submission.owner()];
    owned.insert(owned.end(), job.key());
  }
  job.submission = &submission;
  if (job.record().submission_key() != submission.key())
    job.mutable_record().set_submission_key(submission.key());
}

void detach(State& state, Job& job) {
  Submission& submission = *std::exchange(job.submission, nullptr);
  if (--submission.users > 0) return;
  const std::uint64_t key = submission.key();
  for (const std::uint64_t content : submission.content_keys()) drop_content(state, content);
  state.journal.erase(pb::Change::SUBMISSION, key);
  state.submissions.erase(key);
}

pb::Commit take_commit(State& state) {
  Journal& journal = state.journal;
  for (const JobId id : std::exchange(journal.arrays, {})) {
    if (const Array* array = state.find_array(id))
      journal.put(pb::Change::ARRAY, raw(id), array->record.SerializeAsString());
  }
  for (const JobKey key : std::exchange(journal.jobs, {})) {
    Job* job = state.find_job(key);
    if (job == nullptr) continue;
    job->set_dirty(false);
    const bool has_waited = job->entries.queued && state.now - job->entries.since >= kWaitWorthStoring;
    journal.put(pb::Change::JOB, raw(key),
                has_waited ? with_waits_until_now(state, *job).SerializeAsString() : job->encoded_record());
    state.tidy();
  }
  for (const auto& [key, number] : std::exchange(journal.steps, {})) {
    const Job* job = state.find_job(key);
    if (const Step* step = job == nullptr ? nullptr : find_step(*job, number))
      journal.put(pb::Change::STEP, step->record.key(), step->record.SerializeAsString());
  }
  for (const auto& [key, node] : std::exchange(journal.nodes, {})) {
    node->record.set_is_draining(node->is_drained() && !node->jobs.empty());
    journal.put(pb::Change::NODE, key, node->record.SerializeAsString());
  }
  save_usage(state);
  seal_receipts(state);
  if (std::exchange(journal.counters, false) || !journal.commit.changes().empty()) {
    state.counters.set_time_ms(to_ms(state.now));
    journal.put(pb::Change::COUNTERS, 0, state.counters.SerializeAsString());
  }

  pb::Commit commit = std::exchange(journal.commit, {});
  commit.set_epoch(state.counters.epoch());
  commit.set_time_ms(to_ms(state.now));
  commit.set_cluster(state.settings().cluster_name);
  return commit;
}

}  // namespace allot::core
