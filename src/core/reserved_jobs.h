#pragma once

#include "core/state.h"

// Which jobs may use a reservation, which do, and what becomes of them when it ends.
namespace allot::core {

// A submission with only its submitter filled in.
pb::Submission submitter_for(const Caller& caller);

// Administrators are admitted to every reservation, and nobody to one that floats.
bool admits_job(const State& state, const pb::Reservation& record, const pb::Submission& submission);

// Whether its Users or Groups name the caller or, if they name nobody, its Accounts take one of the caller's.
bool is_member_of(const State& state, const pb::Reservation& record, const Caller& caller);

// Checks the reservations that a request names.
Result<> vet_reservations(const State& state, const pb::Submission& submitter, pb::JobRequest& request);

// AllowedPartitions. The reservation must exist, or the name be empty.
bool may_use_in(const State& state, std::string_view name, Uid owner, std::string_view partition);

// These two take a request that vet_reservations() has passed. The first checks ReqResv and
// AllowedPartitions. As in Slurm, the second lets a job wait that is too large for a reservation that has
// not begun, or for the cores that one has of its nodes.
Result<> check_reserved_entry(const State& state, Uid owner, const pb::JobRequest& request,
                              const pb::Partition& partition);
Result<> check_reserved_room(const State& state, const pb::JobRequest& request, const Shapes& shapes);

// Checks the move of a started job to the reservation that `revision` names, or to none. Only an
// administrator takes a job out of one, since it then keeps its nodes past that one's end.
Result<> vet_move(const State& state, const Actor& actor, const Job& job, pb::Submission& revision);

// Those to try, in order: the ones that it names, or else the magnetic ones that attract it and then an
// empty name, which stands for none.
std::vector<std::string> reservations_for(const State& state, const pb::Submission& submission);

// For track() and untrack(). A waiting job is in all that it names, and a started one in the one that it
// started in, until that occurrence is over.
void enter_reservations(State& state, const Job& job);
void leave_reservations(State& state, const Job& job);
std::vector<Job*> jobs_of_reservation(const State& state, const std::string& name);

// The occurrence is over. Jobs that asked for it may run on for ResvOverRun; under FLEX, or if it attracted
// them, to their own limits.
void set_started_jobs_adrift(State& state, const pb::Reservation& record);

// Takes from a waiting job's request the reservations that are gone or no longer admit it. If none is left
// and `hold` is set, the job is held, since its owner may not want it to run just anywhere.
void drop_lapsed_reservations(State& state, Job& job, bool hold);

}  // namespace allot::core
