// The input is what a controller sends, as far as others decode it themselves: a launch for an agent and for
// the emulator, a page of jobs for a command, and a stream of calls for the host of job_submit.lua.

#include <sys/socket.h>

#include <array>

#include "agent.pb.h"
#include "agent/kept_content.h"
#include "cli/slurm/view/job_view.h"
#include "emulator/skim.h"
#include "filter.pb.h"
#include "filter/wire.h"
#include "fuzz.h"
#include "wire_mutator.h"

namespace {

using namespace allot;

void read_as_launch(const std::string& bytes) {
  emulator::SkimmedLaunch skimmed;
  std::ignore = emulator::skim_launch(bytes, skimmed);
  pb::Launch launch;
  if (!launch.ParseFromString(bytes)) return;
  pb::Launch first;
  first.set_script("kept");
  agent::KeptContent kept;
  ALLOT_ASSERT(kept.complete(first));
  const pb::Launch sent = launch;
  ALLOT_ASSERT(kept.complete(launch) == !sent.same_environment());
  ALLOT_ASSERT(sent.same_environment() || launch.script() == (sent.same_script() ? "kept" : sent.script()));
}

void read_as_page(const std::string& bytes) {
  pb::Reply reply;
  cli::view::JobList list;
  if (!reply.ParseFromString(bytes) || !list.add_page(std::move(reply), {})) return;
  list.gather_waiting_tasks();
  std::ignore = list.steps({});
}

void read_as_calls(std::string_view bytes) {
  constexpr std::size_t kRoomInASocket = 65536;
  std::array<int, 2> ends{};
  ALLOT_ASSERT(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  filter::Wire wire{Fd(ends[0])};
  ALLOT_ASSERT(write_all(Fd(ends[1]).get(), bytes.substr(0, kRoomInASocket)));
  pb::FilterCall call;
  while (wire.receive(call)) continue;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string bytes(fuzz::as_text(data, size));
  read_as_launch(bytes);
  read_as_page(bytes);
  read_as_calls(bytes);
  return 0;
}
