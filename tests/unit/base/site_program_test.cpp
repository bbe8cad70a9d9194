#include "base/site_program.h"

#include <sys/eventfd.h>
#include <sys/stat.h>

#include <filesystem>

#include <gmock/gmock.h>

#include "base/file.h"
#include "base/replace_file.h"

namespace allot {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::IsEmpty;

class SitePrograms : public testing::Test {
 protected:
  SitePrograms() { ALLOT_ASSERT(mkdtemp(folder_.data()) != nullptr); }
  ~SitePrograms() override { std::filesystem::remove_all(folder_); }

  std::string path(const std::string& name) const { return folder_ + "/" + name; }

  std::string script(const std::string& name, const std::string& commands) const {
    ALLOT_ASSERT(replace_file(path(name), "#!/bin/sh\n" + commands + "\n", S_IRWXU));
    return path(name);
  }

  static std::string failure_of(const SiteProgram& program) {
    const Result<> outcome = run_site_program(program);
    return outcome ? "" : outcome.error().message;
  }

 private:
  std::string folder_ = "/tmp/allot-test.XXXXXX";
};

TEST_F(SitePrograms, PatternsExpandInSlurmsOrder) {
  EXPECT_THAT(expand_programs(path("*")).value(), IsEmpty());
  for (const char* name : {"10", "9", "B", "a", "z", ".hidden"}) script(name, "");
  mkdir(path("folder").c_str(), S_IRWXU);
  EXPECT_THAT(expand_programs(path("*")).value(),
              ElementsAre(path("z"), path("a"), path("B"), path("9"), path("10")));
  EXPECT_THAT(expand_programs(path("absent")).value(), ElementsAre(path("absent")));
  EXPECT_THAT(expand_programs(path("absent/*")).error().message, EndsWith("No such file or directory"));
}

TEST_F(SitePrograms, AFailureSaysHowAndEndsWithTheOutput) {
  EXPECT_EQ(failure_of({script("fine", "echo noise")}), "");
  EXPECT_EQ(failure_of({script("bad", "echo one; printf 't\\033wo\\n' >&2; exit 3")}),
            path("bad") + " exited with status 3: one t?wo");
  EXPECT_EQ(failure_of({script("shot", "kill -USR1 $$")}), path("shot") + " was killed by signal USR1");
  EXPECT_THAT(failure_of({path("absent")}), EndsWith("absent: No such file or directory"));
  const std::string chatty = failure_of({script("chatty", "seq 200000; exit 1")});
  EXPECT_THAT(chatty, EndsWith("199999 200000"));
  EXPECT_LT(chatty.size(), 300);
}

TEST_F(SitePrograms, NothingIsInheritedAndValuesAreOnlyData) {
  const std::string show = script("show", R"(echo "$PWD|${HOME-none}|$A|${PATH%%:*}"; exit 1)");
  EXPECT_THAT(failure_of({show, {"A=first", "A=$(id); *"}}), EndsWith(": /|none|$(id); *|/usr/local/sbin"));
}

TEST_F(SitePrograms, AHugeValueIsCutAndStopsNothing) {
  EXPECT_EQ(failure_of({script("measure", "[ ${#A} = 65534 ]"), {"A=" + std::string(200'000, 'x')}}), "");
}

TEST_F(SitePrograms, ATimeoutOrAStopEndsIt) {
  const std::string endless = script("endless", "exec sleep 600");
  EXPECT_EQ(failure_of({.path = endless, .timeout = std::chrono::seconds{0}}),
            endless + " timed out after 0 s");
  const Fd stop(eventfd(1, EFD_CLOEXEC));
  EXPECT_EQ(failure_of({.path = endless, .stop = stop.get()}), endless + " was stopped");
}

}  // namespace
}  // namespace allot
