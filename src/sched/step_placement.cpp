#include "sched/step_placement.h"

#include <algorithm>
#include <map>

namespace allot::sched {
namespace {

struct StepSeat {
  std::size_t place = 0;
  StepPart most;
  StepPart given{0, 0};
};
using StepSeats = std::vector<StepSeat>;

class StepPlacer {
 public:
  StepPlacer(const StepDemand& demand, std::span<const StepRoom> rooms)
      : demand_(demand), rooms_(rooms), gpus_(demand.need.gpus_in_all()) {}

  // The first nodes that will do or, failing that, the roomiest.
  Result<StepSeats> choose_nodes() const {
    StepSeats offers;
    std::optional<std::size_t> refuser;
    for (std::size_t index = 0; index < demand_.candidates.size(); ++index) {
      const StepSeat seat = offer_of(demand_.candidates[index]);
      if (seat.most.tasks >= least_tasks()) {
        offers.push_back(seat);
      } else if (index < demand_.required) {
        return refusal_by(seat.place, least_tasks());
      } else if (!refuser) {
        refuser = seat.place;
      }
    }
    if (offers.size() < demand_.min_nodes) return refusal_by(refuser.value_or(0), least_tasks());
    if (auto first = take_enough(offers)) return *first;
    std::stable_sort(offers.begin() + static_cast<std::ptrdiff_t>(demand_.required), offers.end(),
                     [](const auto& a, const auto& b) {
                       return std::tie(a.most.tasks, a.most.gpus) > std::tie(b.most.tasks, b.most.gpus);
                     });
    if (auto roomiest = take_enough(offers)) return *roomiest;
    offers.resize(std::min(offers.size(), demand_.max_nodes));
    return explain_shortage(offers);
  }

  void deal_tasks(StepSeats& seats, std::uint32_t plane) const {
    if (demand_.tasks == 0) {
      for (StepSeat& seat : seats) seat.given.tasks = demand_.tasks_per_node;
    } else if (plane == 1 && is_shaped_like_job(seats)) {
      for (StepSeat& seat : seats) seat.given.tasks = rooms_[seat.place].job_share().tasks();
    } else {
      deal(seats, &StepPart::tasks, demand_.tasks, demand_.packs ? demand_.tasks : plane);
    }
  }

  void deal_gpus(StepSeats& seats) const {
    if (gpus_ != nullptr) deal<std::uint64_t>(seats, &StepPart::gpus, gpus_->count, 1);
  }

  StepSeat offer_of(std::size_t place) const {
    const StepRoom& room = rooms_[place];
    const std::uint32_t limit =
        std::min(demand_.tasks_per_node, demand_.tasks == 0 ? UINT32_MAX : demand_.tasks);
    return {place, {room.most_tasks(demand_.need, limit), gpus_ != nullptr ? room.count_of(*gpus_) : 0}};
  }

 private:
  std::uint32_t least_tasks() const { return demand_.tasks == 0 ? demand_.tasks_per_node : 1; }

  Failed refusal_by(std::size_t place, std::uint32_t tasks) const {
    return Failed(rooms_[place].check(demand_.need, {tasks}).error());
  }

  std::optional<StepSeats> take_enough(const StepSeats& offers) const {
    StepSeats seats;
    std::uint64_t tasks = 0;
    std::uint64_t gpus = 0;
    const auto is_enough = [&] {
      return tasks >= demand_.tasks && (gpus_ == nullptr || gpus >= gpus_->count);
    };
    for (const StepSeat& offer : offers) {
      if (seats.size() == demand_.max_nodes || (seats.size() >= demand_.best_nodes && is_enough())) break;
      seats.push_back(offer);
      tasks += offer.most.tasks;
      gpus += offer.most.gpus;
    }
    if (!is_enough()) return std::nullopt;
    std::ranges::sort(seats, {}, &StepSeat::place);
    return seats;
  }

  Failed explain_shortage(const StepSeats& best) const {
    std::uint64_t tasks = 0;
    for (const StepSeat& seat : best) tasks += seat.most.tasks;
    if (tasks >= demand_.tasks)
      return fail(Fault::invalid_gres, "its {} nodes do not have {} GPUs", best.size(), gpus_->count);
    const auto tightest = std::ranges::min(best, {}, [](const StepSeat& seat) { return seat.most.tasks; });
    if (tightest.most.tasks < demand_.tasks_per_node) {
      const Error cause = refusal_by(tightest.place, tightest.most.tasks + 1).value();
      if (cause.fault != Fault::invalid_task_count) return Failed(cause);
    }
    return fail(Fault::invalid_task_count, "it has {} tasks, and there is room for {}", demand_.tasks, tasks);
  }

  // A step of all of the job's tasks lies as the job's variables say.
  bool is_shaped_like_job(const StepSeats& seats) const {
    std::uint64_t tasks = 0;
    for (const StepSeat& seat : seats) {
      const std::uint32_t planned = rooms_[seat.place].job_share().tasks();
      if (planned == 0 || planned > seat.most.tasks) return false;
      tasks += planned;
    }
    return seats.size() == rooms_.size() && tasks == demand_.tasks;
  }

  // In rounds of up to `helping` each, while every seat can still get one.
  template <typename Count>
  static void deal(StepSeats& seats, Count StepPart::* what, Count left, Count helping) {
    for (auto empty = static_cast<Count>(seats.size()); left > 0;) {
      for (StepSeat& seat : seats) {
        if (seat.given.*what == 0) --empty;
        const Count more = std::min({helping, seat.most.*what - seat.given.*what, left - empty});
        seat.given.*what += more;
        left -= more;
      }
    }
  }

  const StepDemand& demand_;
  std::span<const StepRoom> rooms_;
  const GresNeed* gpus_;
};

void number_ranks(std::vector<pb::NodeShare>& shares, std::uint32_t run_length) {
  std::uint32_t rank = 0;
  for (bool any = true; std::exchange(any, false);) {
    for (pb::NodeShare& share : shares) {
      const std::uint32_t count = std::min(run_length, share.tasks() - share.ranks_size());
      for (std::uint32_t given = 0; given < count; ++given) share.add_ranks(rank++);
      any = any || count > 0;
    }
  }
}

Result<std::vector<pb::NodeShare>> carve_seats(const StepDemand& demand, std::span<const StepRoom> rooms,
                                               const StepSeats& seats) {
  std::vector<pb::NodeShare> shares;
  for (const StepSeat& seat : seats) {
    ALLOT_TRY(rooms[seat.place].check(demand.need, seat.given));
    shares.push_back(rooms[seat.place].carve(demand.need, seat.given));
  }
  return shares;
}

Result<std::vector<pb::NodeShare>> place_as_listed(const StepDemand& demand,
                                                   std::span<const StepRoom> rooms) {
  if (demand.need.gpus_in_all() != nullptr)
    return fail(Fault::invalid_gres, "the arbitrary distribution needs GPUs counted by the node or the task");
  std::map<std::size_t, std::vector<std::uint32_t>> ranks;
  for (std::uint32_t rank = 0; rank < demand.tasks; ++rank) ranks[demand.node_of_rank[rank]].push_back(rank);
  StepSeats seats;
  for (const auto& [place, own] : ranks) {
    if (own.size() > demand.tasks_per_node)
      return fail(Fault::invalid_task_count, "a node may have {} tasks", demand.tasks_per_node);
    seats.push_back({.place = place, .given = {static_cast<std::uint32_t>(own.size())}});
  }
  ALLOT_ASSIGN(std::vector<pb::NodeShare> shares, carve_seats(demand, rooms, seats));
  auto share = shares.begin();
  for (const auto& [place, own] : ranks) share++->mutable_ranks()->Add(own.begin(), own.end());
  return shares;
}

}  // namespace

Result<std::vector<pb::NodeShare>> place_step(const pb::StepRequest& request, const StepDemand& demand,
                                              std::span<const StepRoom> rooms) {
  if (!demand.node_of_rank.empty()) return place_as_listed(demand, rooms);
  const bool is_plane = request.distribution() == pb::StepRequest::PLANE;
  const std::uint32_t plane = is_plane ? std::max(request.plane_size(), 1U) : 1;
  const StepPlacer placer(demand, rooms);
  ALLOT_ASSIGN(StepSeats seats, placer.choose_nodes());
  placer.deal_tasks(seats, plane);
  placer.deal_gpus(seats);
  ALLOT_ASSIGN(std::vector<pb::NodeShare> shares, carve_seats(demand, rooms, seats));
  number_ranks(shares, request.distribution() == pb::StepRequest::BLOCK ? UINT32_MAX : plane);
  return shares;
}

}  // namespace allot::sched
