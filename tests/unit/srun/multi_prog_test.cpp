#include "cli/slurm/srun/multi_prog.h"

#include <gmock/gmock.h>

#include "base/text.h"

namespace allot::cli::srun {
namespace {

// `0,2=echo|a;1=true`, or the refusal.
std::string assigned(std::string_view text, std::uint32_t tasks) {
  const auto lines = parse_program_file(text, "f");
  const auto programs = lines ? assign_programs(*lines, tasks, "f") : Failed(lines.error());
  if (!programs) return programs.error().message;
  std::vector<std::string> shown;
  for (const pb::TaskSpec::Program& program : *programs) {
    std::vector<std::string> ranks;
    for (const std::uint32_t rank : program.ranks()) ranks.push_back(std::to_string(rank));
    shown.push_back(join(ranks) + "=" + join(program.arguments(), "|"));
  }
  return join(shown, ";");
}

TEST(MultiProg, RanksKeepTheirOrderAndTheStarTakesTheRest) {
  EXPECT_EQ(assigned("4,1-2 a %t\n* b\n", 6), "4,1,2=a|%t;0,3,5=b");
  EXPECT_EQ(assigned("0-1 a\n* b\n", 2), "0,1=a");
}

TEST(MultiProg, LayoutDoesNotMatter) {
  for (const std::string_view text : {"0,2 a x\n1 b", "\xEF\xBB\xBF# c\r\n\r\n0,2\ta  x \r\n  1 b\r\n",
                                      "0,2 a x\r1 b\r", " # c\n0, 2 a \\\r\n x\n1 b\n\n"}) {
    EXPECT_EQ(assigned(text, 3), "0,2=a|x;1=b") << text;
  }
}

TEST(MultiProg, QuotesKeepBlanksAndSingleOnesKeepPatterns) {
  EXPECT_EQ(assigned(R"(0 a 'x %t' "y %o" '' 5% \%t it\'s)", 1), "0=a|x %%t|y %o||5%%|%%t|it's");
}

TEST(MultiProg, ARefusalNamesTheLine) {
  using testing::ContainsRegex;
  EXPECT_THAT(assigned("# c\n\n4-0 a", 5), ContainsRegex("^Line 3 .*range.*4-0"));
  EXPECT_THAT(assigned("0 a\n1", 2), ContainsRegex("^Line 2 .*no program"));
  EXPECT_THAT(assigned("0 a 'b", 1), ContainsRegex("^Line 1 .*never closed"));
  EXPECT_THAT(assigned("* a\n0 b", 1), ContainsRegex("^Line 2 .*must be the last"));
  EXPECT_THAT(assigned("0-1 a\n1 b", 2), ContainsRegex("^Line 2 .*Duplicate record for task 1"));
  EXPECT_THAT(assigned("0-2 a", 2), ContainsRegex("^Line 1 .*Invalid task id 2"));
  EXPECT_THAT(assigned("0 a", 2), ContainsRegex("No executable program specified for this task: 1"));
  EXPECT_THAT(assigned("# c\n", 1), ContainsRegex("names no program"));
}

}  // namespace
}  // namespace allot::cli::srun
