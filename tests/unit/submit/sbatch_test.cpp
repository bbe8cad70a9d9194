#include <set>

#include <gmock/gmock.h>
#include <rapidcheck.h>

#include "base/limits.h"
#include "base/text.h"
#include "base/time.h"
#include "cli/slurm/job_options/context.h"
#include "cli/slurm/sbatch/directives.h"
#include "cli/slurm/sbatch/options.h"
#include "cli/slurm/sbatch/script.h"
#include "cli/words.h"

namespace allot::cli::sbatch {
namespace {

using job_options::JobOptions;
using job_options::Source;
using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

Result<Directives> directives_of(std::string_view body) {
  return read_directives(fmt::format("#!/bin/sh\n{}", body), "job.sh", option_table().specs());
}

Result<JobOptions> gather(std::string_view body, const std::vector<std::string>& command_line = {}) {
  ALLOT_ASSIGN(Directives directives, directives_of(body));
  ALLOT_ASSIGN(const auto parsed,
               parse_arguments(option_table().specs(), command_line, Operands::end_options));
  for (const OptionUse& use : parsed.options) directives.components[0].push_back({use, Source::command_line});
  ALLOT_ASSIGN(JobOptions options, apply_choices(option_table(), directives.components[0]));
  ALLOT_TRY(complete(options));
  return options;
}

pb::JobRequest request_of(std::string_view options) {
  return gather(fmt::format("#SBATCH {}", options)).value().request;
}
pb::Resources resources_of(std::string_view options) { return request_of(options).resources(); }

template <typename T>
std::string refusal(const Result<T>& result) {
  return result ? "accepted" : result.error().message;
}

std::string refusal_of(std::string_view options) {
  return refusal(gather(fmt::format("#SBATCH {}", options)));
}

std::vector<std::string> exported(const std::string& exports,
                                  const std::vector<std::string_view>& inherited) {
  JobOptions options{.exports = exports};
  const std::string block = job_environment(options, inherited).value();
  std::vector<std::string> entries;
  for (const std::string_view entry : split(block, '\0')) {
    if (!entry.empty() && !entry.starts_with("SLURM_EXPORT_ENV") &&
        !entry.starts_with("SLURM_GET_USER_ENV")) {
      entries.emplace_back(entry);
    }
  }
  return entries;
}

TEST(SbatchOptions, NoSpellingOccursTwice) {
  std::set<std::string_view> names;
  std::set<char> letters;
  for (const OptionSpec& spec : option_table().specs()) {
    for (const auto name : split(spec.name, '|')) EXPECT_TRUE(names.insert(name).second) << name;
    EXPECT_TRUE(spec.letter == 0 || letters.insert(spec.letter).second) << spec.letter;
  }
}

TEST(SbatchOptions, TakeTheShortFormsThatScriptsUse) {
  const JobOptions options = gather("#SBATCH --out=o --err=e --cluster=c --license=x --tasks=2 -G 1").value();
  EXPECT_EQ(options.request.invocation().output_pattern(), "o");
  EXPECT_EQ(options.request.invocation().error_pattern(), "e");
  EXPECT_EQ(options.clusters, "c");
  EXPECT_EQ(options.request.resources().licenses(), "x");
  EXPECT_EQ(options.request.resources().tasks_per_node(), 2);
  EXPECT_EQ(options.request.resources().gpus(), "1");
}

TEST(SbatchOptions, ReadValues) {
  EXPECT_EQ(request_of("-t 0").time_limit_minutes(), kUnlimited);
  EXPECT_EQ(request_of("--time=0:90").time_limit_minutes(), 2);
  EXPECT_EQ(resources_of("--gres=gres/gpu:2,gres:nic").gres(), "gpu:2,nic");
  EXPECT_THAT(resources_of("-N 1-15:4,2").node_counts(), ElementsAre(1, 2, 5, 9, 13));
  EXPECT_THAT(resources_of("-N 1,4 -N 2").node_counts(), IsEmpty());
  EXPECT_EQ(request_of("--switch=2@1:30").switch_wait_seconds(), 90);
  EXPECT_EQ(resources_of("--tres-per-task=license/ansys:2,gres/nic=1k").licenses_per_task(), "ansys:2");
  EXPECT_EQ(request_of("--nice").nice(), 100);
  EXPECT_EQ(resources_of("-N 2-1k").max_nodes(), 1024);
  EXPECT_FALSE(request_of("-k --no-kill=off").survive_node_failure());
  EXPECT_TRUE(request_of("--get-user-env=L").invocation().login_environment());
  EXPECT_EQ(request_of("--mail-type=begin --mail-type=end").mail_events(), pb::MAIL_BEGIN | pb::MAIL_END);
  EXPECT_EQ(request_of("--mail-type=END,NONE,FAIL").mail_events(), 0);
  EXPECT_EQ(request_of("--signal=USR2").warning().seconds_before_end(), 60);
  EXPECT_TRUE(request_of("--signal B:SIGINT@30").warning().batch_shell());
}

TEST(SbatchOptions, RefuseBadValuesInSlurmsWordsWithTheLine) {
  EXPECT_THAT(refusal_of("--mem=1.5G"),
              AllOf(HasSubstr("Invalid --mem specification"), HasSubstr("job.sh, line 2")));
  EXPECT_THAT(refusal_of("-n 0"), HasSubstr("Invalid numeric value \"0\" for --ntasks."));
  EXPECT_THAT(refusal_of("-N 3-2"), HasSubstr("Maximum node count 2 is less than minimum node count 3"));
  EXPECT_THAT(refusal_of("--signal=USR1@70000"), HasSubstr("Invalid --signal specification"));
  EXPECT_THAT(refusal_of("--open-mode="), HasSubstr("Invalid --open-mode specification"));
  EXPECT_THAT(refusal_of("-m sideways"), HasSubstr("Invalid --distribution specification"));
}

TEST(SbatchOptions, RefuseWhatWouldChangeTheJobIfIgnored) {
  for (const char* option : {"--spread-segments", "--exclusive=user", "-m arbitrary", "--uid=root"}) {
    EXPECT_THAT(refusal_of(option), AllOf(HasSubstr("not supported"), HasSubstr("line 2"))) << option;
  }
}

TEST(SbatchOptions, PutDerivedOptionsInTermsOfResources) {
  EXPECT_EQ(resources_of("-n4 --ntasks-per-gpu=2").gpus(), "2");
  EXPECT_EQ(resources_of("-G a100:2 --ntasks-per-gpu=2").tasks(), 4);
  EXPECT_EQ(resources_of("--gres=scratch:9,gpu:a100:2 --ntasks-per-gpu=3").tasks_per_node(), 6);
  EXPECT_EQ(resources_of("--ntasks-per-socket=4 --sockets-per-node=2").tasks_per_node(), 8);
  EXPECT_EQ(resources_of("-N2 -B 2:3:1").tasks(), 12);
  EXPECT_EQ(resources_of("--hint=nomultithread").threads_per_core(), 1);
  EXPECT_EQ(resources_of("--hint=nomultithread --threads-per-core=2").threads_per_core(), 2);
  EXPECT_EQ(resources_of("--tres-per-task=cpu=4,gres/gpu:a100=2").gpus_per_task(), "a100:2");
  EXPECT_EQ(resources_of("-N4 -n2").max_nodes(), 2);
  EXPECT_THAT(refusal_of("-N 1m -B 64:64:2"), HasSubstr("multiply"));
}

TEST(SbatchOptions, TheStrongerSourceDecidesEachMatter) {
  const pb::JobRequest request =
      gather("#SBATCH --mem=1G -t 5 --mail-type=END", {"--mem-per-cpu=20", "--mail-type=FAIL"})
          .value()
          .request;
  EXPECT_FALSE(request.resources().has_memory_per_node_mib());
  EXPECT_EQ(request.resources().memory_per_cpu_mib(), 20);
  EXPECT_EQ(request.time_limit_minutes(), 5);
  EXPECT_EQ(request.mail_events(), pb::MAIL_FAIL);
  EXPECT_THAT(refusal_of("--mem=1G --mem-per-gpu=1G"), HasSubstr("mutually exclusive"));
  EXPECT_THAT(refusal(gather("#SBATCH -t soon", {"-t5"})), HasSubstr("Invalid --time specification"));
}

TEST(Directives, QuotesAndComments) {
  EXPECT_EQ(request_of("-J a  # don't use --mem").name(), "a");
  EXPECT_EQ(request_of("-J a#b").name(), "a");
  EXPECT_EQ(request_of(R"(-J a\#b)").name(), "a#b");
  EXPECT_EQ(request_of(R"(-J "a\"b")").name(), "a\"b");
  EXPECT_EQ(request_of(R"(-J a"b c"d \)").name(), "ab cd");
  EXPECT_EQ(request_of("-J '=\u00A0\u2013 x' # \u00A0").name(), "=\u00A0\u2013 x");
  EXPECT_THAT(refusal_of("-J \"a"), HasSubstr("Unmatched"));
}

TEST(Directives, AnyTextSurvivesQuoting) {
  EXPECT_TRUE(rc::check([](const std::string& text) {
    std::string line = "'";
    for (const char character : text) line += {'\\', character};
    line += "' # comment";
    const auto words = split_words(line, "#");
    RC_ASSERT(words.has_value() && words->size() == 1U && words->front().text == text);
  }));
}

TEST(Directives, NameTheLineAndCauseOfASlip) {
  const std::pair<const char*, const char*> slips[] = {
      {"\u2013-mem=4G", "en dash"},         {"-\u2013mem=4G", "en dash"},
      {"\u2014nodes=1", "em dash"},         {"-J\u00A0name", "no-break space"},
      {"-J name\u00A0", "no-break space"},  {"--time = 1:00", "either side of ="},
      {"--time= 1:00", "either side of ="}, {"--job-name =x", "either side of ="},
      {"-J my job", "needs quotes"},        {"-J \u201Cmy job\u201D", "curly quotes"},
      {"time=5", "starts with -"},          {"-J\n#SBATCH -t 5", "requires an argument"},
  };
  for (const auto& [text, cause] : slips) {
    EXPECT_THAT(refusal_of(text), AllOf(HasSubstr("job.sh, line 2"), HasSubstr(cause))) << text;
  }
}

TEST(Directives, WarnOfThoseThatDoNotCount) {
  const Directives late = directives_of("set -e\n#SBATCH -t 5\n#SBATCH --unknown\n").value();
  EXPECT_THAT(late.components[0], IsEmpty());
  EXPECT_THAT(late.warnings,
              ElementsAre(AllOf(HasSubstr("line 3"), HasSubstr("command, on line 2"), HasSubstr("1 more"))));
  EXPECT_THAT(directives_of("  #SBATCH -t 5\n")->warnings, ElementsAre(HasSubstr("does not start its line")));
  EXPECT_THAT(directives_of("##SBATCH -t 5\n# SBATCH -t 5\n")->warnings, IsEmpty());
}

TEST(Directives, LeaveHereDocumentsAlone) {
  for (const char* opening : {"sbatch <<END", "cat << 'END' >job", "cat <<-\"END\"|sbatch", "cat <<\\END"}) {
    const std::string document = fmt::format("{}\n#SBATCH -t 5\n\tEND\n", opening);
    EXPECT_THAT(directives_of(document)->warnings, IsEmpty()) << opening;
    EXPECT_THAT(directives_of(document + "#SBATCH -t 5\n")->warnings, ElementsAre(HasSubstr("line 5")))
        << opening;
  }
  for (const char* other : {"cat <<<word", "echo $((1 << 4))", "true\n# <<END"}) {
    EXPECT_THAT(directives_of(fmt::format("{}\n#SBATCH -t 5\n", other))->warnings, Not(IsEmpty())) << other;
  }
}

TEST(Directives, NoticeOtherSchedulers) {
  EXPECT_EQ(directives_of("#PBS is not used here\n#BSUB -n 2\n")->foreign_place, "job.sh, line 3");
}

TEST(Scripts, AreRefusedWithTheLineAndCause) {
  using namespace std::string_view_literals;
  EXPECT_THAT(refusal(check_script("\xEF\xBB\xBF#!/bin/sh\n")), HasSubstr("byte order mark"));
  EXPECT_THAT(refusal(check_script("# Licence\n\n#!/bin/sh\n")), HasSubstr("line 3 must be on line 1"));
  EXPECT_THAT(refusal(check_script("#!/bin/sh\ntrue\r\n")),
              AllOf(HasSubstr("DOS line breaks"), HasSubstr("line 2")));
  EXPECT_THAT(refusal(check_script("#!/bin/sh\rtrue\r")), HasSubstr("carriage return"));
  EXPECT_THAT(refusal(check_script("#!/bin/sh\n\n\0"sv)), AllOf(HasSubstr("NULL"), HasSubstr("line 3")));
  EXPECT_EQ(refusal(check_script("#! /bin/sh\nprintf 'a\rb'")), "accepted");
}

TEST(Export, ChoosesVariables) {
  const std::vector<std::string_view> inherited{"A=1", "B=x=y", "SLURM_CONF=c"};
  EXPECT_THAT(exported("ALL", inherited), ElementsAre("A=1", "B=x=y", "SLURM_CONF=c"));
  EXPECT_THAT(exported("none", inherited), ElementsAre("SLURM_CONF=c"));
  EXPECT_THAT(exported("B,ABSENT,C=", inherited), ElementsAre("B=x=y", "C=", "SLURM_CONF=c"));
  EXPECT_THAT(exported("A=2,ALL", inherited), ElementsAre("A=2", "B=x=y", "SLURM_CONF=c"));
  EXPECT_THAT(exported("L='1,2',M=it's,N=3", {}), ElementsAre("L='1,2'", "M=it's", "N=3"));
}

TEST(Export, ImpliesTheLoginEnvironmentExceptForAllAndNil) {
  for (const auto& [exports, login] :
       {std::pair{"ALL", false}, {"NIL", false}, {"NONE", true}, {"ALL,A=1", true}}) {
    JobOptions options{.exports = exports};
    ASSERT_TRUE(job_environment(options, {}));
    EXPECT_EQ(options.request.invocation().login_environment(), login) << exports;
  }
}

TEST(Export, NamesTheLimit) {
  const std::string large = "A=" + std::string(limits::kEnvironmentBytes, 'x');
  JobOptions options;
  EXPECT_THAT(refusal(job_environment(options, std::vector<std::string_view>{large})),
              HasSubstr(std::to_string(limits::kEnvironmentBytes)));
}

}  // namespace
}  // namespace allot::cli::sbatch
