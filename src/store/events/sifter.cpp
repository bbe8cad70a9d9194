#include "store/events/sifter.h"

#include "model/events/event.h"
#include "model/wire_fields.h"
#include "store/schema.h"

namespace allot::store {
namespace {

Result<> decode_record(const std::string& stored, google::protobuf::MessageLite& record) {
  if (record.ParseFromString(stored)) return {};
  return fail("the log holds a damaged {}", record.GetTypeName());
}

// The fields of a JobRecord whose change is an event, as one number. An array's waiting tasks are not among
// them: each one that leaves has a record, and so an event, of its own.
std::uint64_t job_state_in(std::string_view stored) {
  std::uint64_t packed = 0;
  model::visit_fields(stored, [&](const model::WireField& field) {
    if (field.number == pb::JobRecord::kStateFieldNumber) packed |= field.value;
    if (field.number == pb::JobRecord::kCompletingFieldNumber) packed |= field.value << 8;
    if (field.number == pb::JobRecord::kHoldFieldNumber) packed |= field.value << 16;
    if (field.number == pb::JobRecord::kAttemptFieldNumber) packed |= field.value << 32;
    return field.number < pb::JobRecord::kHoldFieldNumber;  // Fields are written in order.
  });
  return packed;
}

// A job that ends and is purged within one commit leaves only a past attempt, followed by its removal. Any
// other past attempt has been requeued.
bool is_requeued(const pb::Commit& commit, int place) {
  if (commit.changes(place).kind() != pb::Change::PAST_ATTEMPT) return false;
  if (place + 1 == commit.changes_size()) return true;
  const pb::Change& next = commit.changes(place + 1);
  return next.kind() != pb::Change::JOB || next.key() != commit.changes(place).key() || next.has_value();
}

bool replace_if_new(std::string& last, std::string latest) {
  if (last == latest) return false;
  last = std::move(latest);
  return true;
}

Result<std::string> first_value(sql::Database& database, std::string_view query,
                                std::initializer_list<sql::Value> parameters) {
  ALLOT_ASSIGN(sql::Statement select, database.prepare(query));
  sql::Rows rows = select.query(parameters);
  if (rows.next()) return std::string(rows.bytes(0));
  ALLOT_TRY(rows.status());
  return std::string();
}

}  // namespace

Result<> EventSifter::sift(const pb::Commit& commit, const Take& take) {
  pb::Event event;
  for (int place = 0; place < commit.changes_size(); ++place) {
    const pb::Change& change = commit.changes(place);
    const pb::Change::Kind kind = change.kind();
    if (kind == pb::Change::JOB || kind == pb::Change::PAST_ATTEMPT) {
      if (note_job(change) && take) ALLOT_TRY(tell_job(commit, place, event));
    } else if (kind == pb::Change::SUBMISSION && change.has_value()) {
      ALLOT_TRY(note_submission(change.key(), change.value()));
    } else if (kind == pb::Change::SUBMISSION) {
      submissions_.erase(change.key());
    } else if (kind == pb::Change::NODE) {
      ALLOT_TRY(sift_node(change, event));
    } else if (kind == pb::Change::RESERVATION) {
      ALLOT_TRY(sift_reservation(change, event));
    }
    if (take && event.subject_case() != pb::Event::SUBJECT_NOT_SET) take(place, event);
    event.Clear();
  }
  return {};
}

// Returns whether it is an event.
bool EventSifter::note_job(const pb::Change& change) {
  if (!change.has_value()) {
    job_states_.erase(change.key());
    return false;
  }
  const std::uint64_t latest = job_state_in(change.value());
  const auto [known, is_first] = job_states_.try_emplace(change.key(), latest);
  return is_first || std::exchange(known->second, latest) != latest;
}

Result<> EventSifter::tell_job(const pb::Commit& commit, int place, pb::Event& event) {
  pb::JobRecord job;
  ALLOT_TRY(decode_record(commit.changes(place).value(), job));
  const std::uint64_t key = job.submission_key();
  if (!submissions_.contains(key)) {
    ALLOT_ASSIGN(
        const std::string stored,
        recall(pb::Change::SUBMISSION, key, "SELECT submission FROM submissions WHERE submission_key = ?"));
    ALLOT_TRY(note_submission(key, stored));
  }
  pb::Submission submission;
  ALLOT_TRY(decode_record(submissions_.at(key), submission));
  *event.mutable_job() = model::job_event(job, submission);
  if (is_requeued(commit, place)) event.mutable_job()->set_is_final(false);
  return {};
}

Result<> EventSifter::sift_node(const pb::Change& change, pb::Event& event) {
  if (!change.has_value()) {
    nodes_.erase(change.key());
    return {};
  }
  pb::NodeRecord record;
  ALLOT_TRY(decode_record(change.value(), record));
  pb::Event::Node node = model::node_event(record);
  if (replace_if_new(nodes_[change.key()], node.SerializeAsString())) *event.mutable_node() = std::move(node);
  return {};
}

Result<> EventSifter::sift_reservation(const pb::Change& change, pb::Event& event) {
  pb::Reservation record;
  if (change.has_value()) {
    ALLOT_TRY(decode_record(change.value(), record));
    pb::Event::Reservation reservation = model::reservation_event(record);
    if (replace_if_new(reservations_[change.key()], reservation.SerializeAsString()))
      *event.mutable_reservation() = std::move(reservation);
    return {};
  }
  pb::Event::Reservation last;
  if (const auto known = reservations_.extract(change.key())) {
    ALLOT_TRY(decode_record(known.mapped(), last));
  } else {
    ALLOT_ASSIGN(const std::string stored,
                 recall(pb::Change::RESERVATION, change.key(),
                        "SELECT record FROM reservations WHERE reservation_key = ? LIMIT 1"));
    ALLOT_TRY(decode_record(stored, record));
    last.set_name(record.name());
  }
  if (!last.name().empty()) event.mutable_reservation()->set_name(last.name());
  event.mutable_reservation()->set_is_removed(true);
  return {};
}

Result<> EventSifter::note_submission(std::uint64_t key, const std::string& stored) {
  pb::Submission submission;
  ALLOT_TRY(decode_record(stored, submission));
  submissions_[key] = stored.empty() ? "" : model::submission_for_events(submission).SerializeAsString();
  return {};
}

// A record from a commit that the log has dropped, which it does only once history has taken it in. The
// checkpoint serves if history has since been lost. Empty if neither has it.
Result<std::string> EventSifter::recall(pb::Change::Kind kind, std::uint64_t key,
                                        std::string_view history_query) {
  ALLOT_ASSIGN(std::string stored, first_value(history_, history_query, {key}));
  if (!stored.empty()) return stored;
  return first_value(state_, "SELECT value FROM records WHERE kind = ? AND key = ?",
                     {static_cast<int>(kind), to_stored_key(key)});
}

}  // namespace allot::store
