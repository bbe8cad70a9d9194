#include "core/receipts.h"

#include "base/limits.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostReceipts = 4'000'000;

std::string receipt_name(std::uint32_t uid, const std::string& request_key) {
  return fmt::format("{} {}", uid, request_key);
}

}  // namespace

const pb::Receipt* find_receipt(const State& state, Uid uid, const std::string& request_key) {
  const auto found = state.receipt_index.find(receipt_name(raw(uid), request_key));
  return found == state.receipt_index.end() ? nullptr : found->second;
}

bool make_room_for_receipt(State& state) {
  if (state.receipts.size() >= kMostReceipts) expire_receipts(state, 1);
  return state.receipts.size() < kMostReceipts;
}

void issue_receipt(State& state, Uid uid, const std::string& request_key, const pb::Reply& reply) {
  pb::Receipt receipt;
  receipt.set_uid(raw(uid));
  receipt.set_request_key(request_key);
  receipt.set_time_ms(to_ms(state.now));
  receipt.set_reply(reply.SerializeAsString());
  const std::uint64_t key = state.new_key();
  state.journal.put(pb::Change::RECEIPT, key, receipt.SerializeAsString());
  restore_receipt(state, key, std::move(receipt));
}

void restore_receipt(State& state, std::uint64_t key, pb::Receipt receipt) {
  const pb::Receipt& kept = state.receipts.emplace_back(StoredReceipt{key, std::move(receipt)}).record;
  state.receipt_index[receipt_name(kept.uid(), kept.request_key())] = &kept;
}

void expire_receipts(State& state, std::size_t most) {
  for (; most > 0 && !state.receipts.empty(); --most) {
    const auto& [key, oldest] = state.receipts.front();
    if (from_ms(oldest.time_ms()) + limits::kReceiptLifetime > state.now) return;
    state.receipt_index.erase(receipt_name(oldest.uid(), oldest.request_key()));
    state.journal.erase(pb::Change::RECEIPT, key);
    state.receipts.pop_front();
  }
}

}  // namespace allot::core
