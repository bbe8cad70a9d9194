#include "core/receipts.h"

#include <algorithm>

#include <absl/hash/hash.h>

#include "base/limits.h"
#include "core/state.h"

namespace allot::core {
namespace {

constexpr std::size_t kMostReceipts = 40'000'000;
constexpr std::size_t kLongestRequestKey = 64;
constexpr int kMostInABundle = 128;

// The hash is salted anew in each process, so nobody can choose keys that collide.
std::uint32_t digest_of(std::uint32_t uid, std::string_view request_key) {
  return static_cast<std::uint32_t>(absl::HashOf(uid, request_key));
}

std::uint32_t next_bundle_number(const Receipts& receipts) {
  return receipts.first_number + static_cast<std::uint32_t>(receipts.bundles.size());
}

pb::Receipt unbundle(const Receipts::Bundle& bundle) {
  pb::Receipt receipt;
  const bool is_decoded = receipt.ParseFromString(bundle.encoded);
  ALLOT_ASSERT(is_decoded);
  return receipt;
}

void for_each_receipt(const pb::Receipt& bundle, const auto& visit) {
  if (bundle.has_uid()) visit(bundle);
  for (const pb::Receipt& other : bundle.more()) visit(other);
}

std::optional<pb::Reply> reply_in(const pb::Receipt& bundle, Uid uid, const std::string& request_key) {
  std::optional<pb::Reply> reply;
  for_each_receipt(bundle, [&](const pb::Receipt& each) {
    if (Uid{each.uid()} != uid || each.request_key() != request_key) return;
    if (!reply.emplace().ParseFromString(each.reply())) reply.reset();
  });
  return reply;
}

}  // namespace

std::optional<pb::Reply> find_receipt(const State& state, Uid uid, const std::string& request_key) {
  const Receipts& receipts = state.receipts;
  const std::uint32_t digest = digest_of(raw(uid), request_key);
  for (auto entry = receipts.index.lower_bound({digest, 0});
       entry != receipts.index.end() && entry->first == digest; ++entry) {
    const std::uint32_t place = entry->second - receipts.first_number;
    auto reply = place == receipts.bundles.size()
                     ? reply_in(receipts.unsealed, uid, request_key)
                     : reply_in(unbundle(receipts.bundles[place]), uid, request_key);
    if (reply) return reply;
  }
  return std::nullopt;
}

Result<> make_way_for_receipt(State& state, const pb::Request& request) {
  if (!request.has_key()) return {};
  if (request.key().size() > kLongestRequestKey) return fail(Fault::too_large);
  if (state.receipts.index.size() >= kMostReceipts) expire_receipts(state, 1);
  return state.receipts.index.size() < kMostReceipts ? Result<>() : fail(Fault::busy);
}

void issue_receipt(State& state, Uid uid, const std::string& request_key, const pb::Reply& reply) {
  Receipts& receipts = state.receipts;
  pb::Receipt& receipt = *receipts.unsealed.add_more();
  receipt.set_uid(raw(uid));
  receipt.set_request_key(request_key);
  reply.SerializeToString(receipt.mutable_reply());
  receipts.index.emplace(digest_of(raw(uid), request_key), next_bundle_number(receipts));
  if (receipts.unsealed.more_size() == kMostInABundle) seal_receipts(state);
}

void seal_receipts(State& state) {
  Receipts& receipts = state.receipts;
  if (receipts.unsealed.more().empty()) return;
  receipts.unsealed.set_time_ms(to_ms(state.now));
  const Receipts::Bundle& bundle = receipts.bundles.emplace_back(
      Receipts::Bundle{state.new_key(), state.now, receipts.unsealed.SerializeAsString()});
  state.journal.put(pb::Change::RECEIPT, bundle.key, bundle.encoded);
  receipts.unsealed.Clear();
}

void restore_receipts(State& state, std::uint64_t key, const pb::Receipt& bundle, std::string_view encoded) {
  Receipts& receipts = state.receipts;
  for_each_receipt(bundle, [&](const pb::Receipt& each) {
    receipts.unindexed.emplace_back(digest_of(each.uid(), each.request_key()), next_bundle_number(receipts));
  });
  receipts.bundles.push_back({key, from_ms(bundle.time_ms()), std::string(encoded)});
}

void index_restored_receipts(State& state) {
  auto entries = std::exchange(state.receipts.unindexed, {});
  std::ranges::sort(entries);
  state.receipts.index.insert(entries.begin(), entries.end());
}

void expire_receipts(State& state, std::size_t most) {
  // The clock may have jumped, or be another controller's, so ages are in doubt while any retry can last.
  if (state.now - limits::kLongestRetry < state.in_charge_since &&
      state.receipts.index.size() < kMostReceipts)
    return;
  Receipts& receipts = state.receipts;
  for (std::size_t dropped = 0; dropped < most && !receipts.bundles.empty(); ++receipts.first_number) {
    const Receipts::Bundle& oldest = receipts.bundles.front();
    if (oldest.time + limits::kReceiptLifetime > state.now) return;
    for_each_receipt(unbundle(oldest), [&](const pb::Receipt& each) {
      receipts.index.erase({digest_of(each.uid(), each.request_key()), receipts.first_number});
      ++dropped;
    });
    state.journal.erase(pb::Change::RECEIPT, oldest.key);
    receipts.bundles.pop_front();
  }
}

}  // namespace allot::core
