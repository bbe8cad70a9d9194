#pragma once

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <csignal>
#include <fstream>
#include <map>
#include <thread>

#include <gmock/gmock.h>

#include "base/frame.h"
#include "base/process.h"
#include "step/spool.h"
#include "step/system.h"
#include "unit/step/scratch.h"

// A real allot-step, with the test in the place of its agent and its clients.
namespace allot::step {

inline constexpr std::chrono::seconds kTestPatience{60};

template <typename Condition>
bool comes_true(const Condition& condition) {
  for (const auto deadline = Clock::now() + kTestPatience; Clock::now() < deadline;) {
    if (condition()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds{2});
  }
  return false;
}

class Peer {
 public:
  explicit Peer(Fd socket = {}) : socket_(std::move(socket)) { fcntl(socket_.get(), F_SETFL, 0); }

  void send_bytes(std::string_view bytes) const {
    ::send(socket_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }
  void send(const google::protobuf::MessageLite& message) const {
    std::string frame;
    append_frame(frame, message.SerializeAsString());
    send_bytes(frame);
  }

  // Nothing once the step has closed the connection.
  template <typename Message>
  std::optional<Message> receive() {
    while (true) {
      if (const auto frame = decoder_.next().value()) {
        Message message;
        EXPECT_TRUE(parse_message(*frame, message));
        return message;
      }
      pollfd watched{socket_.get(), POLLIN, 0};
      if (poll(&watched, 1, poll_timeout(Clock::now() + kTestPatience)) != 1)
        throw std::runtime_error("the step is silent");
      const ssize_t count = read(socket_.get(), read_buffer().data(), read_buffer().size());
      if (count <= 0) return std::nullopt;
      decoder_.feed({read_buffer().data(), static_cast<std::size_t>(count)});
    }
  }

  void hang_up() { socket_.reset(); }

 private:
  Fd socket_;
  FrameDecoder decoder_;
};

// srun or sattach.
class Viewer : public Peer {
 public:
  using Peer::Peer;

  void order(pb::TaskOrder order) {
    pb::Downward frame;
    order.set_number(++orders_sent);
    *frame.mutable_order() = std::move(order);
    send(frame);
  }
  void type(const std::string& input) {
    pb::TaskOrder typed;
    typed.set_input(input);
    order(typed);
  }
  void end_input() { order(with(&pb::TaskOrder::set_end_of_input, true)); }
  void signal(std::uint32_t number) { order(with(&pb::TaskOrder::set_signal, number)); }
  void terminate(std::uint32_t number) { order(with(&pb::TaskOrder::set_terminate, number)); }

  void acknowledge() const {
    pb::Downward frame;
    frame.set_acknowledged(received);
    send(frame);
  }

  template <typename Condition>
  void read_until(const Condition& condition) {
    while (!condition()) take(receive<pb::Upward>().value());
  }
  void await_output(const std::string& text, std::uint32_t rank = 0) {
    read_until([&] { return out[rank].find(text) != std::string::npos; });
  }
  const pb::StepResult& finish() {
    read_until([&] { return result.has_value(); });
    return *result;
  }

  // Returns once the step has had a turn in which to send more.
  void ping() {
    signal(0);
    read_until([&] { return progress.last_order() == orders_sent; });
  }

  bool acknowledges = true;
  std::uint64_t orders_sent = 0;
  std::uint64_t received = 0;
  pb::Upward::Progress progress;
  std::vector<pb::TaskEvent> events;
  std::vector<pid_t> pids;
  std::map<std::uint32_t, std::string> out;  // By rank.
  std::map<std::uint32_t, std::string> err;
  std::string notices;
  std::map<std::uint32_t, pb::TaskEvent::Exit> exits;
  std::optional<pb::StepResult> result;

 private:
  template <typename Setter, typename Value>
  static pb::TaskOrder with(Setter set, const Value& value) {
    pb::TaskOrder order;
    (order.*set)(value);
    return order;
  }

  void take(const pb::Upward& upward) {
    if (upward.has_progress()) progress = upward.progress();
    if (!upward.has_event()) return;
    const pb::TaskEvent& event = events.emplace_back(upward.event());
    EXPECT_GT(event.number(), received);
    received = event.number();
    if (event.has_started()) pids.assign(event.started().pids().begin(), event.started().pids().end());
    if (const auto& output = event.output(); event.has_output()) {
      (!output.has_rank()  ? notices
       : output.is_error() ? err[output.rank()]
                           : out[output.rank()]) += output.data();
    }
    if (event.has_exit()) exits[event.exit().rank()] = event.exit();
    if (event.has_finished()) result = event.finished();
    if (acknowledges) acknowledge();
  }
};

class SlotTest : public testing::Test {
 protected:
  SlotTest() {
    order.set_version(kStepVersion);
    order.set_generation(static_cast<std::uint64_t>(spool.take_over().value()));
    order.mutable_surroundings();
    pb::Launch& launch = *order.mutable_launch() = scratch.launch(12, "");
    launch.mutable_ref()->set_step(3);
    launch.mutable_user()->set_name("ann");
    order.mutable_tasks()->set_slot(1);
    pb::Grant& grant = *order.mutable_tasks()->mutable_grant();
    grant.add_parts()->set_job_name("calc");
    grant.add_slots()->mutable_share()->set_node("n0");
    grant.add_slots()->mutable_share()->set_node("n1");
    spec().set_environment(launch.environment());
    spec().set_work_dir(launch.work_dir());
    set_ranks({0});
  }

  ~SlotTest() override {
    if (step == 0) return;
    control(pb::Control::TERMINATE, SIGKILL);
    agent.hang_up();
    waitpid(step, nullptr, 0);
  }

  pb::TaskSpec& spec() { return *order.mutable_tasks()->mutable_spec(); }
  pb::NodePolicy& policy() { return *order.mutable_surroundings()->mutable_policy(); }

  void set_ranks(const std::vector<std::uint32_t>& ranks) {
    pb::Grant& grant = *order.mutable_tasks()->mutable_grant();
    grant.mutable_slots(1)->mutable_share()->mutable_ranks()->Assign(ranks.begin(), ranks.end());
    grant.set_tasks(ranks.back() + 1);
    *order.mutable_launch()->mutable_step_share() = grant.slots(1).share();
  }

  void set_program(const std::vector<std::string>& words) {
    spec().clear_programs();
    spec().add_programs()->mutable_arguments()->Assign(words.begin(), words.end());
  }

  // As root, tasks are run as someone else.
  void use_another_user() {
    constexpr std::uint32_t kNobody = 65534;
    if (geteuid() != 0) return;
    order.mutable_launch()->mutable_user()->set_uid(kNobody);
    order.mutable_launch()->mutable_user()->set_gid(kNobody);
  }

  std::string write_program(const std::string& name, const std::string& commands) const {
    std::ofstream(scratch.path(name)) << "#!/bin/sh\n" << commands << "\n";
    chmod(scratch.path(name).c_str(), 0755);
    return scratch.path(name);
  }
  void touch(const std::string& name) const { std::ofstream(scratch.path(name)) << ""; }

  void spawn_step() {
    SocketPair link = make_socket_pair().value();
    step = spawn_detached({.words = {program, spool.path(), "one"}, .passed = link.theirs.get()}).value();
    agent = Peer(std::move(link.ours));
  }

  // A second launch is another step, for the same allot-step.
  void send_launch() {
    if (step == 0) spawn_step();
    std::ignore = spool.remove_claim(order.launch().ref());
    agent.send(order);
  }

  Viewer launch() {
    send_launch();
    EXPECT_TRUE(outcome().is_ready());
    return connect();
  }
  Viewer launch(const std::string& commands) {
    set_program({"sh", "-c", commands});
    return launch();
  }

  // To the end, as both the client and the agent hear of it.
  template <typename... Commands>
  Viewer run(const Commands&... commands) {
    Viewer client = launch(commands...);
    const std::string told = client.finish().launch_error();
    EXPECT_EQ(outcome().result().launch_error(), told);
    return client;
  }

  Viewer connect(pb::Grant::Right right = pb::Grant::RUN, std::uint64_t received = 0) {
    Viewer viewer(spool.connect_to_routes("one").value());
    pb::Downward first;
    first.set_right(right);
    first.mutable_open()->set_window_bytes(order.tasks().window_bytes());
    pb::OpenRoute::End& end = *first.mutable_open()->add_ends();
    end.set_slot(1);
    end.set_received(viewer.received = received);
    viewer.send(first);
    return viewer;
  }

  void control(pb::Control::Verb verb, std::uint32_t signal = 0,
               pb::JobAction::Target target = pb::JobAction::STEPS) {
    pb::StepOrder message;
    pb::Control& control = *message.mutable_control();
    *control.mutable_ref() = order.launch().ref();
    control.set_verb(verb);
    control.set_signal(signal);
    control.set_target(target);
    control.set_cause("DUE TO TIME LIMIT");
    agent.send(message);
  }

  pb::StepResult measure() {
    pb::StepOrder message;
    *message.mutable_measure() = order.launch().ref();
    agent.send(message);
    return outcome().usage();
  }

  pb::StepOutcome outcome() { return agent.receive<pb::StepOutcome>().value(); }

  Scratch scratch;
  Spool spool = Spool::open(scratch.path("spool")).value();
  pb::StepOrder order;
  std::string program = STEP_PROGRAM;
  pid_t step = 0;
  Peer agent;
};

}  // namespace allot::step
