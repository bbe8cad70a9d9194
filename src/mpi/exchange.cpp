#include "mpi/exchange.h"

#include <algorithm>

#include "base/limits.h"
#include "base/text.h"
#include "mpi/message.h"

namespace allot::mpi {
namespace {

constexpr std::size_t kOpenFences = 65'536;
constexpr std::uint32_t kStatusMask = 0xff;

// What exit() would make of the code, except that no failure becomes a success.
int status_for_code(std::uint32_t code) {
  return code != 0 && (code & kStatusMask) == 0 ? 1 : static_cast<int>(code & kStatusMask);
}

std::string describe_abort(const pb::MpiMessage::Abort& abort) {
  std::string words(trim(std::string_view(abort.words()).substr(0, limits::kTextBytes)));
  std::ranges::replace_if(words, [](unsigned char letter) { return letter < ' '; }, ' ');
  return fmt::format("MPI rank {} aborted the step with code {}{}{}", abort.rank(), abort.code(),
                     words.empty() ? "" : ": ", words);
}

}  // namespace

MpiExchange::MpiExchange(std::vector<std::vector<std::uint32_t>> slots)
    : slots_(std::move(slots)), ended_slots_(slots_.size()) {
  for (const auto& ranks : slots_) active_ranks_ += ranks.size();
  ranks_.resize(active_ranks_);
  for (std::uint32_t slot = 0; slot < slots_.size(); ++slot) {
    for (const std::uint32_t rank : slots_[slot]) {
      ALLOT_ASSERT(rank < ranks_.size());
      ranks_[rank].slot = slot;
    }
  }
}

MpiExchange::Actions MpiExchange::take(std::uint32_t slot, std::string_view frame) {
  if (is_aborted_ || slot >= slots_.size() || ended_slots_[slot]) return {};
  pb::MpiMessage message;
  const Result<> taken = message.ParseFromArray(frame.data(), static_cast<int>(frame.size()))
                             ? dispatch(slot, message)
                             : fail("a server's message cannot be read");
  if (!taken) abort(1, "the MPI exchange failed: " + taken.error().message);
  return conclude();
}

MpiExchange::Actions MpiExchange::task_ended(std::uint32_t rank, std::uint32_t status) {
  if (is_aborted_ || rank >= ranks_.size()) return {};
  end_rank(rank, status);
  return conclude();
}

MpiExchange::Actions MpiExchange::slot_ended(std::uint32_t slot) {
  if (is_aborted_ || slot >= slots_.size()) return {};
  ended_slots_[slot] = true;
  for (const std::uint32_t rank : slots_[slot]) {
    end_rank(rank, 1);
    auto question = questions_.lower_bound({rank, 0});
    for (; question != questions_.end() && question->first == rank; question = questions_.erase(question))
      answer_with_failure(rank, question->second);
  }
  return conclude();
}

Result<> MpiExchange::dispatch(std::uint32_t slot, const pb::MpiMessage& message) {
  switch (message.body_case()) {
    case pb::MpiMessage::kFence: return add_to_fence(slot, message);
    case pb::MpiMessage::kQuestion: return ask(slot, message.question().rank());
    case pb::MpiMessage::kAnswer: return answer(slot, message);
    case pb::MpiMessage::kJoined:
      ALLOT_TRY(check_owner(slot, message.joined().rank()));
      is_used_ = true;
      hides_fences_ |= message.joined().hides_fences();
      mark(message.joined().rank(), &Rank::is_finalized, false);
      return {};
    case pb::MpiMessage::kFinalized:
      ALLOT_TRY(check_owner(slot, message.finalized()));
      mark(message.finalized(), &Rank::is_finalized, true);
      actions_.frames.push_back({slot, message.SerializeAsString()});
      return {};
    case pb::MpiMessage::kAbort:
      abort(status_for_code(message.abort().code()), describe_abort(message.abort()));
      return {};
    case pb::MpiMessage::BODY_NOT_SET: break;
  }
  return fail("a server's message is of an unknown kind");
}

Result<> MpiExchange::add_to_fence(std::uint32_t slot, const pb::MpiMessage& message) {
  const std::string key = fence_key(message.fence());
  auto found = fences_.find(key);
  if (found == fences_.end()) {
    ALLOT_ASSIGN(Fence opened, open_fence(message.fence()));
    found = fences_.emplace(key, std::move(opened)).first;
    fence_bytes_ += key.size();
    for (const auto& [member, share] : found->second.shares) {
      for (const std::uint32_t rank : slots_[member]) abort_if_awaited(found->second, rank);
    }
  }
  Fence& fence = found->second;
  const auto share = fence.shares.find(slot);
  if (share == fence.shares.end() || share->second.is_whole)
    return fail("a server entered a fence out of turn");
  fence_bytes_ += message.data().size();
  if (fence_bytes_ > kExchangeBytes)
    return fail("the ranks put more than {} MiB into their fences", kExchangeBytes / limits::kMiB);
  share->second.data += message.data();
  share->second.is_whole = !message.more();
  if (message.more() || --fence.missing > 0) return {};

  close_fence(fence);
  fence_bytes_ -= key.size();
  fences_.erase(found);
  return {};
}

Result<MpiExchange::Fence> MpiExchange::open_fence(const pb::MpiMessage::Fence& name) const {
  if (fences_.size() >= kOpenFences) return fail("more than {} fences are under way", kOpenFences);
  if (!std::ranges::is_sorted(name.ranks())) return fail("a fence's ranks are out of order");
  Fence fence{.name = name};
  for (const std::uint32_t rank : name.ranks()) {
    if (rank >= ranks_.size()) return fail("a fence names rank {}, of {} ranks", rank, ranks_.size());
    fence.shares.try_emplace(ranks_[rank].slot);
  }
  if (name.ranks().empty()) {
    for (const Rank& rank : ranks_) fence.shares.try_emplace(rank.slot);
  }
  fence.missing = fence.shares.size();
  return fence;
}

void MpiExchange::close_fence(const Fence& fence) {
  std::string data;
  for (const auto& [slot, share] : fence.shares) data += share.data;
  fence_bytes_ -= data.size();
  pb::MpiMessage result;
  *result.mutable_fence() = fence.name;
  for (std::string& piece : cut_into_pieces(result, data)) {
    if (fence.shares.size() == slots_.size()) {
      actions_.frames.push_back({std::nullopt, std::move(piece)});
    } else {
      for (const auto& [slot, share] : fence.shares) actions_.frames.push_back({slot, piece});
    }
  }
}

Result<> MpiExchange::ask(std::uint32_t slot, std::uint32_t rank) {
  if (rank >= ranks_.size() || ended_slots_[ranks_[rank].slot]) {
    answer_with_failure(rank, slot);
    return {};
  }
  if (!questions_.emplace(rank, slot).second) return fail("a server asked twice for rank {}", rank);
  pb::MpiMessage question;
  question.mutable_question()->set_rank(rank);
  question.mutable_question()->set_asker(slot);
  actions_.frames.push_back({ranks_[rank].slot, question.SerializeAsString()});
  return {};
}

Result<> MpiExchange::answer(std::uint32_t slot, const pb::MpiMessage& message) {
  const pb::MpiMessage::Fetch& fetch = message.answer();
  ALLOT_TRY(check_owner(slot, fetch.rank()));
  const auto question = questions_.find({fetch.rank(), fetch.asker()});
  if (question == questions_.end()) return fail("a server answered what was not asked");
  if (!message.more()) questions_.erase(question);
  if (!ended_slots_[fetch.asker()]) actions_.frames.push_back({fetch.asker(), message.SerializeAsString()});
  return {};
}

void MpiExchange::answer_with_failure(std::uint32_t rank, std::uint32_t asker) {
  if (ended_slots_[asker]) return;
  pb::MpiMessage message;
  message.mutable_answer()->set_rank(rank);
  message.mutable_answer()->set_failed(true);
  actions_.frames.push_back({asker, message.SerializeAsString()});
}

Result<> MpiExchange::check_owner(std::uint32_t slot, std::uint32_t rank) const {
  if (rank < ranks_.size() && ranks_[rank].slot == slot) return {};
  return fail("a server spoke for rank {}, which is not its own", rank);
}

void MpiExchange::mark(std::uint32_t rank, bool Rank::* flag, bool value) {
  Rank& state = ranks_[rank];
  if (!state.has_ended && !state.is_finalized) --active_ranks_;
  state.*flag = value;
  if (!state.has_ended && !state.is_finalized) ++active_ranks_;
}

void MpiExchange::end_rank(std::uint32_t rank, std::uint32_t status) {
  if (ranks_[rank].has_ended) return;
  mark(rank, &Rank::has_ended, true);
  if (!ranks_[rank].is_finalized) {
    if (!desertion_ || (desertion_->status == 0 && status != 0)) desertion_ = {rank, status};
    // conclude() ends the step for this, and with the rank's own status.
    if (status != 0) return;
  }
  for (const auto& [key, fence] : fences_) abort_if_awaited(fence, rank);
}

void MpiExchange::abort_if_awaited(const Fence& fence, std::uint32_t rank) {
  if (!ranks_[rank].has_ended) return;
  const auto& members = fence.name.ranks();
  if (!members.empty() && !std::binary_search(members.begin(), members.end(), rank)) return;
  if (fence.shares.at(ranks_[rank].slot).is_whole) return;
  abort(1, fmt::format("MPI rank {} has ended, and other ranks wait for it in a fence", rank));
}

void MpiExchange::abort(int status, std::string words) {
  if (!std::exchange(is_aborted_, true)) actions_.abort = {status, std::move(words)};
}

// A rank that succeeds without finalizing is forgiven for as long as we can see that nobody waits for it.
MpiExchange::Actions MpiExchange::conclude() {
  if (is_used_ && desertion_ && active_ranks_ > 0 && (desertion_->status != 0 || hides_fences_)) {
    abort(std::max(status_for_code(desertion_->status), 1),
          fmt::format("MPI rank {} ended with status {} without finalizing", desertion_->rank,
                      desertion_->status));
  }
  if (is_aborted_) actions_.frames.clear();
  return std::exchange(actions_, {});
}

}  // namespace allot::mpi
