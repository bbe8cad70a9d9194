#include <absl/strings/str_replace.h>

#include "base/text.h"
#include "sim/schedule_file.h"
#include "unit/sim/traces.h"

namespace allot::sim {
namespace {

using testing::ElementsAre;
using testing::EndsWith;
using testing::HasSubstr;

std::string error_of(std::string_view text) {
  const auto trace = read_text(text);
  return trace ? "accepted" : trace.error().message;
}

// A line for each job: its id, user, submit time, run time and limit, and then what it asks for.
std::vector<std::string> jobs_of(const Trace& trace) {
  std::vector<std::string> lines;
  for (const TraceJob& job : trace.jobs) {
    const pb::Resources& asked = trace.requests[job.request].resources();
    std::string line =
        fmt::format("{} {} at {} for {}/{} cpus={}", job.id, trace.users[job.user], job.submit.count(),
                    job.run.count(), job.time_limit.value_or(Seconds{-1}).count(), asked.tasks());
    if (asked.has_min_nodes()) line += fmt::format(" nodes={}", asked.min_nodes());
    if (asked.has_memory_per_node_mib()) line += fmt::format(" mem={}", asked.memory_per_node_mib());
    if (asked.has_memory_per_cpu_mib()) line += fmt::format(" mem/cpu={}", asked.memory_per_cpu_mib());
    if (asked.has_gres()) line += " gres=" + asked.gres();
    if (asked.has_gpus()) line += " gpus=" + asked.gpus();
    if (asked.has_licenses()) line += " licenses=" + asked.licenses();
    if (asked.has_constraint()) line += " constraint=" + asked.constraint();
    lines.push_back(std::move(line));
  }
  return lines;
}

TEST(Swf, KeepsTheUsableJobsInOrderAndCountsTheRest) {
  const Trace trace =
      trace_of("; MaxProcs: 8 (of 16)\n" + swf_record(10, 5, 90, 2, 60) + swf_record(9, 5, 30, 8, 60) +
               "11 0 3 20 4 1.5 -1 3 60.00\n" + swf_record(2, -1, 30, 1, 60) + swf_record(3, 0, 0, 1, 60) +
               swf_record(4, 0, 30, 1, -1) + swf_record(5, 0, 30, -1, 60) + swf_record(6, 0, 30, 9, 60));
  EXPECT_EQ(trace.processors, 8);
  EXPECT_THAT(jobs_of(trace), ElementsAre("11 unknown at 0 for 20/60 cpus=3", "9 7 at 5 for 30/60 cpus=8",
                                          "10 7 at 5 for 60/60 cpus=2"));
  EXPECT_EQ(describe_skipped(trace),
            "larger than the machine (1), no processors (1), no requested time (1), no run time (1), "
            "no submit time (1)");
  EXPECT_THAT(trace.warnings, ElementsAre());
}

TEST(Swf, TheUsersSizeWinsOverTheHeaders) {
  EXPECT_EQ(trace_of("; MaxProcs: 8\n" + swf_record(1, 0, 30, 9, 60), {.processors = 9}).processors, 9);
}

TEST(Swf, NamesBadRowsByTheirLines) {
  const Trace trace = trace_of(swf_record(1, 0, 30, 1, 60) + "\r\n2 0 -1\r3 0 -1 soon 1 -1 -1 1 60\n" +
                               swf_record(1, 9, 30, 1, 60));
  EXPECT_THAT(trace.warnings,
              ElementsAre(EndsWith(":3: an SWF record has 18 fields, and this has 3"),
                          HasSubstr(":4: field 4 (run time) is 'soon'"), EndsWith(":5: job 1 is repeated")));
  EXPECT_EQ(describe_skipped(trace), "bad row (3)");
}

TEST(Swf, LinesAreCountedAcrossChunks) {
  std::string text;
  for (int job = 1; job <= 5000; ++job) text += fmt::format("{} 0 -1 5 1 -1 -1 1 9\r\n", job);
  for (int row = 0; row < 25; ++row) text += "nonsense\r\n";
  const Trace trace = trace_of(text);
  EXPECT_EQ(trace.jobs.size(), 5000);
  EXPECT_THAT(trace.warnings.front(), HasSubstr(":5001: "));
  EXPECT_THAT(trace.warnings.back(), EndsWith("5 more bad rows"));
}

TEST(Trace, SaysWhyAFileIsOfNoUse) {
  using namespace std::string_view_literals;
  EXPECT_THAT(error_of(""), HasSubstr("neither an SWF trace nor"));
  EXPECT_THAT(error_of("1|ann|2026-03-04T05:06:07\n"), HasSubstr("with its header"));
  EXPECT_THAT(error_of("\xFF\xFE;\0\n\0"sv), HasSubstr("UTF-16"));
  EXPECT_THAT(error_of("\x1F\x8B\x08\0\0\0\0\0\0\x03\x33"sv), HasSubstr("cut short"));
  EXPECT_THAT(error_of(std::string(2 << 20, '1')), HasSubstr(":1: the line is over the limit"));
  EXPECT_THAT(error_of("; MaxProcs: 1\n" + swf_record(1, 0, 0, 1, 1)),
              HasSubstr("no usable job; rows skipped: no run"));
  EXPECT_THAT(error_of("JobID|JobName|AllocCPUS|State\n"), HasSubstr(":1: the header lacks Submit, Elapsed"));
}

constexpr std::string_view kExport =
    "JobID|User|Partition|State|Submit|Start|End|Timelimit|ReqTRES\n"
    "7|ann|main|COMPLETED|1970-01-01T00:01:00Z|1970-01-01T00:02:00Z|1970-01-01T00:03:00Z|1-00:00:00|cpu=2\n"
    "7.batch|||COMPLETED|120|120|180||\n"
    "8_1|bob|main|FAILED|70|80|80|Partition_Limit|cpu=1\n"
    "8_2|bob|main|RUNNING|70|80|Unknown|05:00|cpu=1\n"
    "8_[3-9%2]|bob|main|PENDING|70|Unknown|Unknown|05:00|cpu=1\n"
    "9|bob|main|CANCELLED by 1000|71|None|75|05:00|cpu=1\n"
    "10|bob|main|CANCELLED by 1000|71|75|75|05:00|cpu=1\n";

TEST(Sacct, KeepsTheJobsThatRanToAnEnd) {
  const Trace trace = trace_of(kExport);
  EXPECT_THAT(jobs_of(trace),
              ElementsAre("7 ann at 60 for 60/86400 cpus=2", "8_1 bob at 70 for 1/-1 cpus=1"));
  EXPECT_EQ(trace.jobs[0].recorded_wait, Seconds{60});
  EXPECT_EQ(describe_skipped(trace), "job step (1), never started (3), still running (1)");
  EXPECT_THAT(trace.warnings, ElementsAre());
}

TEST(Sacct, ReadsAnExportHoweverItWasSaved) {
  const std::string clean(kExport);
  const std::string quoted = "\"" + absl::StrReplaceAll(clean, {{"|", "\",\""}, {"\n", "\"\n\""}}) + "\"";
  for (const std::string& saved :
       {"\xEF\xBB\xBF" + absl::StrReplaceAll(clean, {{"\n", "\r\n\r\n"}}),
        absl::StrReplaceAll(clean, {{"\n", "|\n"}}),
        absl::StrReplaceAll(clean, {{"|", " | "}, {"JobID", "JOBID"}, {"ReqTRES", "reqtres"}}),
        absl::StrReplaceAll(clean, {{"|", "\t"}}), absl::StrReplaceAll(clean, {{"|", "^|^"}}), quoted,
        "$ sacct -P -o JobID,User,Submit\n" + clean, fmt::format("{0}||||||||\n{0}", clean)}) {
    EXPECT_EQ(jobs_of(trace_of(saved)), jobs_of(trace_of(clean))) << saved;
  }
}

TEST(Sacct, NamesBadRowsByTheirLines) {
  const Trace trace = trace_of(std::string(kExport) +
                               "11|ann|main|COMPLETED|03/04/2026 05:06|1|2|05:00|cpu=1\n"
                               "12|ann|main|COMPLETED|1|9|2|05:00|cpu=1\n"
                               "13|ann|main|COMPLETED|1|2|3|soon|cpu=1\n"
                               "14|ann|main|COMPLETED|1|2|3|05:00|cpu=nan\n"
                               "15|ann|main\n");
  EXPECT_THAT(
      trace.warnings,
      ElementsAre(HasSubstr(":9: Submit is '03/04/2026 05:06'"), HasSubstr(":10: its End is before"),
                  HasSubstr(":11: Timelimit is 'soon'"), HasSubstr(":12: 'nan' is not an amount of cpu"),
                  HasSubstr(":13: it has 3 fields, and the header has 9")));
}

TEST(Sacct, WorksBackFromTotalsToARequest) {
  const auto request = [](std::string_view columns, std::string_view cells, bool as_allocated = false) {
    const std::string text = fmt::format("ElapsedRaw|Submit|JobIDRaw|{}\n5|0|1|{}\n", columns, cells);
    const std::string line = jobs_of(trace_of(text, {.as_allocated = as_allocated})).at(0);
    return line.substr(line.find("cpus="));
  };
  EXPECT_EQ(request("ReqTRES", "billing=9,cpu=8,gres/gpu:a100=4,gres/gpu=4,license/x=3,mem=1.50T,node=2"),
            "cpus=8 nodes=2 mem=786432 gres=gpu:a100:2 licenses=x:3");
  EXPECT_EQ(request("AllocTRES", "cpu=8,energy=77,gres/gpu=3,node=2"), "cpus=8 nodes=2 gpus=3");
  EXPECT_EQ(request("ReqTRES|AllocTRES", "cpu=4,mem=8G,node=1|cpu=64,mem=8G,node=2"),
            "cpus=4 nodes=2 mem=4096");
  EXPECT_EQ(request("ReqTRES|AllocTRES", "cpu=4,node=1|cpu=64,node=1", true), "cpus=64 nodes=1");
  EXPECT_EQ(request("ReqCPUS|AllocTRES", "4|cpu=8,gres/gpu=1,node=1"), "cpus=4 nodes=1 gres=gpu:1");
  EXPECT_EQ(request("NCPUS|NNodes|ReqMem", "1.50K|1K|4Gn"), "cpus=1536 nodes=1024 mem=4096");
  EXPECT_EQ(request("NCPUS|ReqMem", "4|8G"), "cpus=4 mem/cpu=2048");
  EXPECT_EQ(request("Constraints|NCPUS|ReqMem", "a|b|4|500Mc"), "cpus=4 mem/cpu=500 constraint=a|b");
}

TEST(Csv, UsersTextStaysText) {
  EXPECT_EQ(csv_text("ann"), "ann");
  EXPECT_EQ(csv_text("=1+1"), "'=1+1");
  EXPECT_EQ(csv_text(" @x"), "' @x");
  EXPECT_EQ(csv_text("-a,\"b\""), "\"'-a,\"\"b\"\"\"");
}

}  // namespace
}  // namespace allot::sim
