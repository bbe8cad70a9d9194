// PmiServer's traffic: what comes in, whom it goes to, and the fences. requests.cpp has the other requests.

#include "mpi/pmi/server.h"

#include <algorithm>
#include <utility>

#include "base/process.h"
#include "base/text.h"
#include "mpi/link/link.h"
#include "mpi/pmi/mapping.h"

namespace allot::mpi {

PmiServer::PmiServer(const pb::MpiSetup& setup)
    : name_(world_name(setup)), size_(world_size(setup)), part_(own_slot(setup).part()) {
  std::vector<std::string> ranks;
  for (const std::uint32_t rank : own_slot(setup).ranks()) {
    tasks_.push_back({.rank = rank});
    ranks.push_back(std::to_string(rank));
  }
  // An attribute that is too long for a value is left out, and a client then asks in another way.
  // Clients count the final NUL in a value's length.
  if (const auto mapping = process_mapping(setup, kPmiValueBytes - 1))
    (void)job_attributes_.put("PMI_process_mapping", *mapping);
  (void)job_attributes_.put("universeSize", std::to_string(size_));
  (void)node_attributes_.put("localRanksCount", std::to_string(ranks.size()));
  (void)node_attributes_.put("localRanks", join(ranks));
}

pb::MpiReady PmiServer::variables() const {
  pb::MpiReady ready;
  for (const Task& task : tasks_) {
    pb::MpiReady::Task& added = *ready.add_tasks();
    added.add_variables(fmt::format("PMI_FD={}", kPassedDescriptor));
    added.add_variables(fmt::format("PMI_RANK={}", task.rank));
    added.add_variables(fmt::format("PMI_SIZE={}", size_));
    added.add_variables("PMI_JOBID=" + name_);
  }
  return ready;
}

PmiServer::Actions PmiServer::take_from_task(std::size_t task, std::string_view bytes) {
  Task& state = tasks_[task];
  if (state.is_broken) return {};
  state.input += bytes;
  std::string_view unread = state.input;
  while (!state.is_broken) {
    auto request = decode_pmi(state.version.value_or(PmiVersion::one), unread, state.is_padded);
    if (request && !*request) break;
    const Result<> done = request ? dispatch(task, std::move(**request)) : Failed(request.error());
    if (!done) abort_step(task, 1, "it broke the PMI protocol: " + done.error().message);
  }
  state.input.erase(0, state.input.size() - unread.size());
  return std::exchange(actions_, {});
}

Result<PmiServer::Actions> PmiServer::take_from_srun(const pb::MpiMessage& message) {
  if (message.has_finalized()) {
    const auto task = std::ranges::find(tasks_, message.finalized(), &Task::rank);
    if (task == tasks_.end() || !task->finalizing) return fail("srun released a rank that was not held");
    succeed(*std::exchange(task->finalizing, std::nullopt));
  } else {
    pb::PmiShare share;
    if (!message.has_fence() || !share.ParseFromString(message.data()))
      return fail("a message from srun is of an unknown kind");
    ALLOT_TRY(message.fence().purpose() == pb::MpiMessage::Fence::RING ? end_ring(share)
                                                                       : end_barrier(share));
  }
  return std::exchange(actions_, {});
}

void PmiServer::succeed(const Call& call) {
  PmiCommand reply = call.reply;
  reply.fields.emplace(reply.fields.begin(), "rc", "0");
  actions_.replies.push_back({call.task, encode_pmi(call.version, reply)});
}

void PmiServer::refuse(const Call& call, std::string_view why) {
  PmiCommand reply = call.reply;
  if (call.version == PmiVersion::two) {
    reply.add("rc", "1").add("errmsg", why);
  } else {
    std::string word(why);
    std::ranges::replace(word, ' ', '_');  // MPICH would take each word for a field.
    reply.add("rc", "-1").add("msg", word);
  }
  actions_.replies.push_back({call.task, encode_pmi(call.version, reply)});
}

void PmiServer::abort_step(std::size_t task, std::int32_t code, std::string_view words) {
  pb::MpiMessage::Abort& abort = *actions_.messages.emplace_back().mutable_abort();
  abort.set_rank(tasks_[task].rank);
  abort.set_code(code);
  abort.set_words(std::string(words));
  tasks_[task].is_broken = true;
}

Result<> PmiServer::barrier(Call& call) { return gather(pb::MpiMessage::Fence::BARRIER, barrier_, call); }

// Each rank gives a value for either neighbour, and gets what they gave for it.
Result<> PmiServer::ring(Call& call) {
  const std::string_view left = call.request["ring-left"];
  const std::string_view right = call.request["ring-right"];
  if (std::max(left.size(), right.size()) > kPmiValueBytes)
    return fail("a value is over {} bytes", kPmiValueBytes);
  pb::PmiShare::Link& link = *ring_.share.add_links();
  link.set_rank(tasks_[call.task].rank);
  link.set_left(std::string(left));
  link.set_right(std::string(right));
  return gather(pb::MpiMessage::Fence::RING, ring_, call);
}

// srun hears of the first task to enter as well as of the last, so that it can tell if they wait in vain.
Result<> PmiServer::gather(pb::MpiMessage::Fence::Purpose purpose, Gathering& gathering, Call& call) {
  if (!gathering.calls.try_emplace(call.task, std::move(call)).second)
    return fail("it entered a fence that it was already in");
  const bool is_last = gathering.calls.size() == tasks_.size();
  if (!is_last && gathering.calls.size() > 1) return {};
  pb::MpiMessage& message = actions_.messages.emplace_back();
  message.mutable_fence()->set_purpose(purpose);
  message.set_more(!is_last);
  if (is_last) {
    message.set_data(std::exchange(gathering.share, {}).SerializeAsString());
    gathering.share_bytes = 0;
  }
  return {};
}

Result<> PmiServer::end_barrier(const pb::PmiShare& share) {
  for (const auto& pair : share.pairs()) ALLOT_TRY(shared_.put(pair.key(), pair.value()));
  for (const auto& [task, call] : std::exchange(barrier_.calls, {})) succeed(call);
  return {};
}

Result<> PmiServer::end_ring(const pb::PmiShare& share) {
  std::vector<const pb::PmiShare::Link*> links(size_);
  for (const auto& link : share.links()) {
    if (link.rank() < size_) links[link.rank()] = &link;
  }
  if (std::ranges::count(links, nullptr) > 0) return fail("the ring lacks a rank");
  for (auto& [task, call] : std::exchange(ring_.calls, {})) {
    const std::uint32_t rank = tasks_[task].rank;
    call.reply.add("ring-count", rank)
        .add("ring-left", links[(rank + size_ - 1) % size_]->right())
        .add("ring-right", links[(rank + 1) % size_]->left());
    succeed(call);
  }
  return {};
}

}  // namespace allot::mpi
