#include "base/options.h"

#include <cstdlib>

#include <gmock/gmock.h>

#include "base/text.h"

namespace allot {
namespace {

struct Chosen {
  bool quiet = false;
  std::string name;
  std::string nice;
};

constexpr Option<Chosen> kRows[] = {
    {{"quiet", 'Q', "", "", "say nothing"}, set_flag<&Chosen::quiet>},
    {{"name|title", 'J', "NAME", "OPTIONS_TEST_NAME", "name it"}, set_text<&Chosen::name>},
    {{"nice", 0, "[N]", "", "be nice"}, set_text<&Chosen::nice>},
    {{"reboot", 0, "", "", ""}},
};

std::string outcome(const std::vector<std::string>& words, Operands operands = Operands::anywhere) {
  Chosen chosen;
  const auto rest = OptionTable<Chosen>(kRows).parse(words, chosen, operands);
  if (!rest) return rest.error().message;
  return fmt::format("{}|{}|{}|{}", chosen.quiet, chosen.name, chosen.nice, join(*rest));
}

TEST(Options, TakeEverySpelling) {
  EXPECT_EQ(outcome({"-QJa", "x"}), "true|a||x");
  EXPECT_EQ(outcome({"x", "--tit", "a", "--nice", "5"}), "false|a||x,5");
  EXPECT_EQ(outcome({"--nice=5", "--", "-Q"}), "false||5|-Q");
  EXPECT_EQ(outcome({"-J", "a", "x", "-Q"}, Operands::end_options), "false|a||x,-Q");
}

TEST(Options, AreRefusedInGetoptsWords) {
  EXPECT_EQ(outcome({"--walltime=5"}), "unrecognized option '--walltime=5'");
  EXPECT_EQ(outcome({"--n"}), "option '--n' is ambiguous; possibilities: '--name' '--nice'");
  EXPECT_EQ(outcome({"-J"}), "option requires an argument -- 'J'");
  EXPECT_EQ(outcome({"--quiet=1"}), "option '--quiet' doesn't allow an argument");
  EXPECT_EQ(outcome({"--reboot"}), "option '--reboot' is not supported");
}

TEST(Options, BeatTheirVariables) {
  setenv("OPTIONS_TEST_NAME", "variable", 1);
  EXPECT_EQ(outcome({}), "false|variable||");
  EXPECT_EQ(outcome({"-Jtyped"}), "false|typed||");
  unsetenv("OPTIONS_TEST_NAME");
}

TEST(Options, DescribeThemselves) {
  const std::string help = OptionTable<Chosen>(kRows).help();
  EXPECT_THAT(help, testing::ContainsRegex("-J, --name=NAME +name it"));
  EXPECT_THAT(help, testing::HasSubstr("--nice[=N]"));
  EXPECT_THAT(help, testing::EndsWith("Not supported:\n  --reboot\n"));
}

}  // namespace
}  // namespace allot
