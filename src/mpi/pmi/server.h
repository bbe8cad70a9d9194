#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "mpi.pb.h"
#include "mpi/pmi/table.h"
#include "mpi/pmi/wire.h"

namespace allot::mpi {

// PMI-1 and PMI-2 for one slot's tasks, without the I/O. A task is known by its place in the slot.
class PmiServer {
 public:
  struct Reply {
    std::size_t task = 0;
    std::string bytes;
  };
  struct Actions {
    std::vector<Reply> replies;
    std::vector<pb::MpiMessage> messages;  // For srun, and not yet cut into pieces.
  };

  explicit PmiServer(const pb::MpiSetup& setup);

  pb::MpiReady variables() const;

  // A task that breaks the protocol aborts the step, and is not heard again.
  Actions take_from_task(std::size_t task, std::string_view bytes);
  Result<Actions> take_from_srun(const pb::MpiMessage& message);

 private:
  // One request, and the reply that it is to get.
  struct Call {
    std::size_t task = 0;
    PmiVersion version = PmiVersion::one;
    PmiCommand request;
    PmiCommand reply;
  };
  struct Task {
    std::uint32_t rank = 0;
    std::optional<PmiVersion> version;  // From init until finalize.
    std::string input;
    std::vector<Call> awaited_attributes;
    std::optional<Call> finalizing;
    bool is_padded = false;
    bool is_broken = false;
  };
  struct Gathering {
    std::map<std::size_t, Call> calls;  // By task.
    pb::PmiShare share;
    std::size_t share_bytes = 0;
  };
  struct Row;
  static const Row kRows[];

  Result<> dispatch(std::size_t task, PmiCommand request);
  Result<> check_world(const Call& call) const;
  void succeed(const Call& call);
  void refuse(const Call& call, std::string_view why);
  void succeed_with(Call& call, std::optional<std::string_view> value);
  void abort_step(std::size_t task, std::int32_t code, std::string_view words);

  // These fail only if the protocol is broken.
  Result<> init(Call& call);
  Result<> describe(Call& call);
  Result<> put(Call& call);
  Result<> get(Call& call);
  Result<> get_job_attribute(Call& call);
  Result<> put_node_attribute(Call& call);
  Result<> get_node_attribute(Call& call);
  Result<> barrier(Call& call);
  Result<> ring(Call& call);
  Result<> finalize(Call& call);
  Result<> abort(Call& call);
  Result<> spawn(Call& call);
  Result<> unsupported(Call& call);

  Result<> gather(pb::MpiMessage::Fence::Purpose purpose, Gathering& gathering, Call& call);
  Result<> end_barrier(const pb::PmiShare& share);
  Result<> end_ring(const pb::PmiShare& share);

  std::string name_;
  std::uint32_t size_;
  std::uint32_t part_;
  std::vector<Task> tasks_;
  PmiTable shared_;
  PmiTable job_attributes_;
  PmiTable node_attributes_;
  Gathering barrier_;
  Gathering ring_;
  Actions actions_;
};

}  // namespace allot::mpi
