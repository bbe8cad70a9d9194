#pragma once

#include "agent.pb.h"
#include "base/limits.h"
#include "base/result.h"

// What a node says of itself is stored, and shown to everybody. Unbounded, one node's words could make every
// answer about nodes or jobs too large for a frame. Sizes are of whole messages, since those keep fields that
// they do not know.
namespace allot::model {

inline constexpr std::size_t kLaunchErrorBytes = 2 * limits::kTextBytes;

// No agent of ours comes near these.
inline Result<> check_sizes(const pb::AgentMessage& message) {
  bool fits = !message.has_heartbeat() || message.heartbeat().ByteSizeLong() <= limits::kTextBytes;
  for (const pb::NodeReport& node : message.registration().nodes()) {
    fits = fits && node.name().size() <= limits::kHostNameBytes &&
           node.peer_host().size() <= limits::kHostNameBytes &&
           node.boot_id().size() <= limits::kHostNameBytes &&
           node.hardware().ByteSizeLong() + node.load().ByteSizeLong() <= limits::kTextBytes;
  }
  if (fits) return {};
  return fail("it describes a node with a name over {} bytes, or with hardware and load over {}",
              limits::kHostNameBytes, limits::kTextBytes);
}

// A result is cut and not refused, since its node would send it again for ever.
inline pb::StepResult fit_to_store(const pb::StepResult& result) {
  if (result.ByteSizeLong() <= 2 * kLaunchErrorBytes) return result;
  pb::StepResult cut;
  cut.set_exit_code(result.exit_code());
  cut.set_signal(result.signal());
  cut.set_lost(result.lost());
  if (result.has_ended_ms()) cut.set_ended_ms(result.ended_ms());
  if (result.has_launch_error()) cut.set_launch_error(result.launch_error().substr(0, kLaunchErrorBytes));
  return cut;
}

}  // namespace allot::model
