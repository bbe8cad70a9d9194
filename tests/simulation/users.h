#pragma once

#include <map>

#include "agent.pb.h"
#include "simulation/world.h"

namespace allot::simulation {

struct Cluster;

// Two users and an administrator. Each request goes through any agent, and is repeated until it is answered.
class Users {
 public:
  explicit Users(Cluster& cluster);

  void plan(Duration end);  // Requests at random moments until then.
  void meddle();            // Cancels, requeues or suspends some job, or takes some node out.
  void end_or_requeue(std::uint32_t job_id);

  // What an administrator does once faults have stopped: resumes nodes and jobs, and releases holds.
  void tidy_up();

  void take_reply(const pb::RelayReply& answer);
  bool await_nothing() const { return asked_.empty(); }

 private:
  struct Asked {
    std::uint32_t uid = 0;
    pb::Request request;
  };

  void submit();
  void describe(pb::JobRequest& job, std::uint32_t uid);
  void act(pb::JobAction::Verb verb, std::uint32_t job_id);
  void update_node(const std::string& node, pb::NodeUpdate::Transition transition);
  void ask(std::uint32_t uid, pb::Request request, const std::string& what);
  void send(std::uint64_t stream);

  Cluster& cluster_;
  World& world_;
  std::map<std::uint64_t, Asked> asked_;
  std::uint64_t streams_ = 0;
  std::uint32_t names_ = 0;
  std::vector<std::uint32_t> job_ids_;  // Acknowledged.
};

}  // namespace allot::simulation
