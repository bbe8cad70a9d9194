// The input as the first frame of a route, before an agent that takes every signature for genuine.

#include "agent/grants.h"
#include "agent/skim.h"
#include "fuzz.h"
#include "step/system.h"
#include "wire_mutator.h"

namespace {

class Credulous final : public allot::net::PublicKey {
 public:
  bool has_signed(std::string_view /*bytes*/, std::string_view /*signature*/) const override { return true; }
};

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace allot;
  const std::string_view frame = fuzz::as_text(data, size);
  agent::skim_epoch(frame);
  pb::Downward message;
  if (!agent::is_safe_to_parse(frame) || !step::parse_message(frame, message)) return 0;

  const pb::OpenRoute& open = message.open();
  const Credulous controller;
  for (const agent::Presenter& presenter :
       {agent::Presenter{.user = kRoot}, agent::Presenter{.agent = "n2"}}) {
    const auto grant = agent::check_route(open, presenter, {"n1", &controller});
    if (!grant) continue;
    ALLOT_ASSERT(!presenter.user || (grant->holder_uid() == 0 && grant->via() == "n1"));
    for (const pb::OpenRoute::End& end : open.ends()) {
      const auto order = agent::order_for(open, *grant, end.slot(), "", 0);
      ALLOT_ASSERT(!order || grant->right() == pb::Grant::RUN);
    }
  }
  return 0;
}
