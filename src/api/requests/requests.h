#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/form.h"
#include "client.pb.h"

// From the bodies of Slurm's REST requests to our own requests, with no controller involved. This runs within
// the controller, so it takes nothing from the process or from any file: only names are looked up.
namespace allot::api::requests {

struct Sender {
  std::uint32_t uid = 0;
  std::uint32_t gid = 0;
  std::string user;
  std::string group;
};

struct Submission {
  pb::Submit submit;
  std::vector<std::string> warnings;
};

struct SubmitBody;
extern const Form<SubmitBody> kSubmitForm;
Result<Submission> read_submission(const In& body, const Sender& sender);

struct JobChange {
  std::optional<pb::JobUpdate> update;  // Neither has a filter yet.
  std::optional<pb::JobAction> hold;    // Or a release.
  std::vector<std::string> warnings;
};

// Its form is kJobForm. `job_id` is the one in the path.
Result<JobChange> read_job_change(const In& body, std::uint32_t job_id);

// Fails if they would cost too much to parse and to look for.
Result<> check_job_ids(std::span<const std::string_view> ids);

// Whole jobs, their scripts and their steps each take an action of their own.
struct Kill;
extern const Form<Kill> kKillForm;
Result<std::vector<pb::JobAction>> read_kill(const In& body);
Result<std::vector<pb::JobAction>> read_kill(const std::string& job, std::string_view signal,
                                             std::string_view flags);

extern const Form<pb::NodeUpdate> kNodeForm;
Result<pb::NodeUpdate> read_node_update(const In& body);

// Each is a creation if no reservation has its name, and otherwise an update.
struct Booking;
extern const Form<Booking> kBookingForm;
extern const Form<std::vector<In>> kBookingsForm;
Result<pb::ReservationChange> read_reservation(const In& body, const std::vector<std::string>& existing);
Result<std::vector<pb::ReservationChange>> read_reservations(const In& body,
                                                             std::vector<std::string> existing);

// Looks up the users and groups that it lists, which only an operator may have done.
Result<> check_members(const pb::ReservationChange& change, bool is_operator);

}  // namespace allot::api::requests
