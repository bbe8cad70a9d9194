#include "controller/post_office.h"

#include <algorithm>

#include "base/limits.h"
#include "base/log.h"

namespace allot::controller {
namespace {

constexpr std::size_t kMostAsked = 100'000;
constexpr std::size_t kMostUnpostedBytes = 128 * limits::kMiB;

}  // namespace

class PostOffice::ReturnPost final : public net::OneWayConnection {
 public:
  ReturnPost(PostOffice& office, Guest guest) : office_(office), guest_(std::move(guest)) {}

  void send(std::string_view frame) override {
    pb::Letter letter;
    letter.set_from_controller(frame.data(), frame.size());
    office_.post(guest_, std::move(letter));
  }
  std::size_t queued_bytes() const override { return office_.unposted_bytes_; }

 private:
  PostOffice& office_;
  Guest guest_;
};

std::unique_ptr<net::Connection> PostOffice::connect_to(const Guest& guest) {
  return std::make_unique<ReturnPost>(*this, guest);
}

void PostOffice::open(std::string cluster, Epoch epoch) {
  cluster_ = std::move(cluster);
  epoch_ = epoch;
}

void PostOffice::forget_all() {
  asked_.clear();
  unposted_bytes_ = 0;
  is_collecting_ = has_more_ = false;
}

void PostOffice::ask(const Guest& host, core::WaiterId waiter, pb::Relay relay, OnReply on_reply) {
  if (asked_.size() >= kMostAsked || unposted_bytes_ > kMostUnpostedBytes)
    return on_reply(fail(Fault::busy, "too many requests are on their way to other clusters"));
  asked_[waiter] = {host, std::move(on_reply)};
  pb::AgentMessage message;
  relay.set_stream(raw(waiter));
  *message.mutable_relay() = std::move(relay);
  post_to_host(host, message);
}

// Nothing that a client holds can be asked of a sibling, so it need not be told why this one has gone.
void PostOffice::withdraw(core::WaiterId waiter) {
  const auto entry = asked_.extract(waiter);
  if (!entry) return;
  pb::AgentMessage message;
  message.set_abandon_stream(raw(waiter));
  post_to_host(entry.mapped().host, message);
}

void PostOffice::review(const store::Lease::Roll& roll) {
  std::vector<Asked> orphans;
  std::erase_if(asked_, [&](const auto& each) {
    const Guest& host = each.second.host;
    const auto sibling = std::ranges::find(roll.siblings, host.cluster, &store::Lease::Sibling::name);
    if (sibling != roll.siblings.end() && !sibling->leader.empty() && sibling->epoch == host.epoch)
      return false;
    orphans.push_back(each.second);
    return true;
  });
  for (const Asked& orphan : orphans)
    orphan.on_reply(fail(Fault::outcome_unknown, "cluster {} has lost its leader", orphan.host.cluster));
}

void PostOffice::post_to_host(const Guest& host, const pb::AgentMessage& message) {
  pb::Letter letter;
  letter.set_role(std::string(model::role_name(host.role)));
  message.SerializeToString(letter.mutable_from_agent());
  post(host, std::move(letter));
}

void PostOffice::post(const Guest& to, pb::Letter letter) {
  letter.set_sender(cluster_);
  letter.set_epoch(raw(epoch_));
  const std::size_t bytes = letter.ByteSizeLong();
  unposted_bytes_ += bytes;
  line_.run([to, letter = std::move(letter)](
                store::Commons& commons) { return commons.post(to.cluster, to.epoch, letter); },
            [this, bytes](const Result<>& /*posted*/) { unposted_bytes_ -= bytes; });
}

void PostOffice::collect() {
  has_more_ = std::exchange(is_collecting_, true);
  if (has_more_) return;
  line_.run([](store::Commons& commons) { return commons.collect(); },
            [this](const Result<std::vector<pb::Letter>>& letters) {
              is_collecting_ = false;
              if (has_more_ || !letters->empty()) collect();
              for (const pb::Letter& letter : *letters) open_letter(letter);
            });
}

void PostOffice::open_letter(const pb::Letter& letter) {
  const std::optional<model::CertificateRole> role = model::parse_role(letter.role());
  if (pb::AgentMessage request;
      letter.has_from_agent() && role && request.ParseFromString(letter.from_agent()))
    return on_message_({letter.sender(), Epoch{letter.epoch()}, *role}, request);
  pb::ControllerMessage answer;
  if (!answer.ParseFromString(letter.from_controller()) || !answer.has_relay_reply())
    return log::warning("cluster {} has sent an unreadable letter", letter.sender());
  if (const auto entry = asked_.extract(core::WaiterId{answer.relay_reply().stream()}))
    entry.mapped().on_reply(std::move(*answer.mutable_relay_reply()->mutable_reply()));
}

}  // namespace allot::controller
