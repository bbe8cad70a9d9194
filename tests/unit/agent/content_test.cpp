// Scripts and environments that are sent once and used for many launches.

#include "base/text.h"
#include "unit/agent/fixture.h"

namespace allot::agent {
namespace {

class ContentTest : public AgentTest {
 protected:
  void SetUp() override { start_agent(); }

  pb::Launch greeting(std::uint32_t id, const std::string& word, const std::string& name) const {
    pb::Launch made = job(id, fmt::format("echo {} $NAME", word));
    made.set_environment("NAME=" + name + '\0');
    return made;
  }

  static pb::Launch with_same_script(pb::Launch launch) {
    launch.clear_script();
    launch.set_same_script(true);
    return launch;
  }

  static pb::Launch with_same_environment(pb::Launch launch) {
    launch.clear_environment();
    launch.set_same_environment(true);
    return launch;
  }

  pb::Launch repetition(std::uint32_t id) const {
    return with_same_script(with_same_environment(job(id, "")));
  }

  std::string output_of(const pb::Launch& launch) {
    EXPECT_FALSE(run(launch).has_launch_error());
    return scratch.text("out");
  }
};

TEST_F(ContentTest, EachIsKeptApartFromTheOther) {
  EXPECT_TRUE(keeps_content);
  EXPECT_EQ(output_of(greeting(1, "hello", "ada")), "hello ada\n");
  EXPECT_EQ(output_of(repetition(2)), "hello ada\n");
  EXPECT_EQ(output_of(with_same_script(greeting(3, "", "bob"))), "hello bob\n");
  EXPECT_EQ(output_of(with_same_environment(greeting(4, "bye", ""))), "bye bob\n");
  settle();  // Registering again is no new connection.
  EXPECT_EQ(output_of(repetition(5)), "bye bob\n");
}

TEST_F(ContentTest, AnEmptyEnvironmentReplacesTheLast) {
  run(greeting(1, "hello", "ada"));
  pb::Launch bare = greeting(2, "hello", "");
  bare.set_environment("");
  run(bare);
  EXPECT_EQ(output_of(repetition(3)), "hello\n");
}

TEST_F(ContentTest, ALaunchThatIsNotObeyedStillCounts) {
  run(greeting(1, "hello", "ada"));
  launch(greeting(1, "known", "bob"));
  EXPECT_EQ(output_of(repetition(2)), "known bob\n");
  pb::Launch stale = greeting(3, "stale", "eve");
  stale.set_epoch(epoch - 1);
  launch(stale);
  EXPECT_EQ(output_of(repetition(4)), "stale eve\n");
  EXPECT_FALSE(results.contains(3));
}

TEST_F(ContentTest, NothingOutlastsItsConnection) {
  run(greeting(1, "hello", "ada"));
  link.reset();
  await_registration();
  launch(repetition(2));
  await_registration();  // It has hung up, so that all is sent in full.
  EXPECT_EQ(registered.steps_size(), 1);
  EXPECT_EQ(output_of(greeting(2, "hello", "bob")), "hello bob\n");
}

TEST_F(ContentTest, AScriptThatItsJobChangedIsWrittenAgain) {
  const std::string vandal = "echo intact; stat -c %a $0; ";
  const std::string deeds[] = {"chmod 777 $0",
                               "chmod 700 $0; printf '#!/bin/sh\\n#' 1<>$0; chmod 500 $0; exit"};
  std::uint32_t id = 0;
  for (const std::string& deed : deeds) {
    for (int turn = 0; turn < 3; ++turn)
      EXPECT_EQ(output_of(job(++id, vandal + deed)), "intact\n500\n") << deed;
  }
}

TEST_F(ContentTest, OnlyAScriptThatIsNotRunningIsRemoved) {
  const std::string commands = fmt::format("echo $0 >path$1; [ $1 = 2 ] && {}; test -e $0", kAwaitGo);
  const auto numbered = [&](std::uint32_t id) {
    pb::Launch made = job(id, commands);
    made.add_arguments(std::to_string(id));
    return made;
  };
  run(numbered(1));
  launch(numbered(2));  // By the same step.
  run(numbered(3));     // By another, whose script's time is up after the first's would have been.
  await([&] { return access(std::string(trim(scratch.text("path3"))).c_str(), F_OK) != 0; });
  touch("go");
  EXPECT_EQ(await_result(2).exit_code(), 0);
}

}  // namespace
}  // namespace allot::agent
