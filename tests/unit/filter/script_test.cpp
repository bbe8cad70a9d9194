#include "filter/script.h"

#include <unistd.h>

#include <filesystem>
#include <fstream>

#include <gmock/gmock.h>

#include "base/limits.h"
#include "base/text.h"

namespace allot::filter {
namespace {

using namespace std::string_literals;
using testing::ElementsAre;
using testing::HasSubstr;

class SubmitScript : public testing::Test {
 protected:
  SubmitScript() {
    std::filesystem::create_directories(folder_);
    call_.set_uid(1000);
    call_.set_cluster("lab");
    call_.mutable_submit()->set_script("#!/bin/sh\n");
    subject_.mutable_submission()->set_user("ada");
  }
  ~SubmitScript() override { std::filesystem::remove_all(folder_); }

  pb::FilterRuling run_file(const std::string& text) {
    std::ofstream(folder_ + "/job_submit.lua") << text;
    return script_.rule(call_);
  }

  // The body is on line 2.
  pb::FilterRuling run(const std::string& body) {
    return run_file("function slurm_job_submit(job, parts, uid)\n" + body + "\nend\n");
  }

  std::string refusal(const std::string& body) { return run(body).refusal().message(); }

  // What the expressions come to, with a blank between them.
  std::string values(const std::string& expressions) {
    const pb::FilterRuling ruling = run("local all = table.pack(" + expressions +
                                        ") for i = 1, all.n do slurm.log_user('%s', all[i]) end");
    return join(ruling.notes(), " ") + ruling.refusal().message();
  }

  pb::JobRequest& request() { return *call_.mutable_submit()->mutable_request(); }
  pb::Resources& resources() { return *request().mutable_resources(); }

  pb::FilterCall call_;
  pb::FilterCall::Subject& subject_ = *call_.add_subjects();
  std::function<pb::Reply(const pb::Request&)> controller_;

 private:
  // Longer than Lua lets a name be in its messages.
  std::string folder_ = fmt::format("{}filter-{}-{}", testing::TempDir(), getpid(), std::string(80, 'x'));
  Script script_{folder_ + "/job_submit.lua", 4 * limits::kMiB,
                 [this](const pb::Request& query) { return controller_(query); }};
};

TEST_F(SubmitScript, WhatIsNotSetReadsAsInSlurm) {
  EXPECT_EQ(values("job.partition, job.gres, job.min_mem_per_cpu, job.default_account, job.nonsense"),
            "nil nil nil nil nil");
  EXPECT_EQ(values("job.time_limit, job.nice, job.cpus_per_task, job.shared, job.begin_time, job.min_cpus"),
            "4294967294 4294967294 65534 65534 0 1");
  EXPECT_EQ(values("job.pn_min_memory == slurm.NO_VAL64, job.user_name, uid, slurm.CLUSTER_NAME"),
            "true ada 1000 lab");
}

TEST_F(SubmitScript, WhatIsSetReadsAsInSlurm) {
  request().set_nice(5);
  request().set_hold(true);
  request().set_mail_events(pb::MAIL_END | pb::MAIL_STAGE_OUT);
  resources().set_tasks(4);
  resources().set_cpus_per_task(2);
  resources().set_exclusive(true);
  resources().set_gres("fpga");
  resources().set_gpus_per_node("a100:2");
  resources().set_memory_per_cpu_mib(10);
  EXPECT_EQ(values("job.nice, job.priority, job.mail_type, job.min_cpus, job.shared, job.tres_per_node"),
            "2147483653 0 258 8 0 gres/gpu:a100:2,gres/fpga");
  EXPECT_EQ(values("job.min_mem_per_cpu, job.min_mem_per_node, job.pn_min_memory >= slurm.MEM_PER_CPU"),
            "10 nil true");
  EXPECT_EQ(values("job.pn_min_cpus"), "2");
}

TEST_F(SubmitScript, FieldsAreWritten) {
  resources().set_memory_per_cpu_mib(10);
  request().set_comment("old");
  const pb::JobRequest ruled = run(R"(job.partition = 'gpu' job.comment = nil job.time_limit = '90'
      job.pn_min_memory = 4096 / 3 job.gres = 'gres:gpu:1' job.tres_per_task = 'cpu=2,gres/gpu=1,license/a:2'
      job.nice = slurm.NICE_OFFSET - 7 job.begin_time = 1900000000 job.bitflags = slurm.GRES_ENFORCE_BIND)")
                                   .submit()
                                   .request();
  EXPECT_EQ(std::tuple(ruled.partitions(), ruled.has_comment(), ruled.time_limit_minutes(), ruled.nice()),
            std::tuple("gpu"s, false, 90U, -7));
  EXPECT_EQ(ruled.begin_ms(), 1'900'000'000'000);
  const pb::Resources& asked = ruled.resources();
  EXPECT_EQ(std::tuple(asked.memory_per_node_mib(), asked.has_memory_per_cpu_mib(), asked.cpus_per_task()),
            std::tuple(1365U, false, 2U));
  EXPECT_EQ(std::tuple(asked.gres(), asked.gpus_per_task(), asked.licenses_per_task()),
            std::tuple("gpu:1"s, "1"s, "a:2"s));
  EXPECT_EQ(asked.gres_binding(), pb::Resources::ENFORCE_BINDING);
}

TEST_F(SubmitScript, EveryFieldTakesBackWhatItGave) {
  resources().set_memory_per_cpu_mib(10);
  resources().set_gpus_per_node("2");
  request().mutable_invocation()->set_command("/a.sh");
  const pb::FilterRuling ruling =
      run("for name, value in pairs(job) do if name ~= 'argv' then job[name] = value end end");
  EXPECT_EQ(ruling.refusal().message(), "");
  EXPECT_EQ(ruling.submit().request().SerializeAsString(), request().SerializeAsString());
}

TEST_F(SubmitScript, AWriteThatCannotTakeEffectIsNamed) {
  EXPECT_EQ(refusal("job.burst_buffer = 'x'"),
            "Unspecified error: job_submit.lua:2: setting job_desc.burst_buffer is not supported");
  for (const std::string write : {"user_id = 1", "reboot = 1", "time_limit = -1", "time_limit = 'soon'",
                                  "time_limit = 0/0", "name = {}", "shared = 2", "tres_per_job = 'fpga:1'",
                                  "bitflags = 4", "mail_type = 4096", "script = 'true'"}) {
    EXPECT_THAT(refusal("job." + write), HasSubstr("job_desc." + write.substr(0, write.find(' '))));
  }
  call_.add_partitions()->mutable_partition()->set_name("p");
  EXPECT_THAT(refusal("parts.p.max_time = 1"), HasSubstr(":2: partition.max_time cannot be set"));
}

TEST_F(SubmitScript, TheEnvironmentAndTheScriptReturnOnlyIfChanged) {
  call_.mutable_submit()->set_environment("A=1\0B=x=y\0"s);
  EXPECT_EQ(values("job.environment.B, job.environment.C"), "x=y nil");
  const pb::Submit untouched = run("local _ = job.environment.A, job.script").submit();
  EXPECT_FALSE(untouched.has_script() || untouched.has_environment());

  const pb::Submit ruled =
      run("job.environment.A = nil job.environment.C = 3 job.script = job.script .. job.environment.C")
          .submit();
  EXPECT_EQ(ruled.environment(), "B=x=y\0C=3\0"s);
  EXPECT_EQ(ruled.script(), "#!/bin/sh\n3");
}

TEST_F(SubmitScript, TheDefaultQosFollowsTheAccountAndThePartition) {
  for (const auto& [account, partition, qos] :
       {std::tuple("a", "", "low"), std::tuple("b", "gpu", "fast"), std::tuple("b", "", "high")}) {
    pb::FilterCall::Membership& membership = *subject_.add_memberships();
    membership.set_account(account);
    membership.set_partition(partition);
    membership.set_default_qos(qos);
    membership.set_is_default(account == "a"s);
  }
  EXPECT_EQ(values("job.default_account, job.default_qos"), "a low");
  request().set_account("B");
  EXPECT_EQ(values("job.default_account, job.default_qos"), "a high");
  request().set_partitions("gpu");
  EXPECT_EQ(values("job.default_qos"), "fast");
}

TEST_F(SubmitScript, ACodeRefusesInSlurmsWords) {
  const pb::FilterRuling ruling =
      run("slurm.log_user('%u is %s', uid, 'late') return slurm.ESLURM_INVALID_QOS");
  EXPECT_EQ(ruling.refusal().message(), "Invalid qos specification");
  EXPECT_THAT(ruling.notes(), ElementsAre("1000 is late"));
  EXPECT_EQ(refusal("return slurm.ERROR"), "Unspecified error");
  EXPECT_EQ(refusal("return slurm.ESLURM_BAD_TASK_COUNT"), "Task count specification invalid");
  EXPECT_EQ(refusal("return slurm.ESLURM_RESERVATION_NAME_DUP"), "Unspecified error");
  EXPECT_THAT(refusal("return 7"), HasSubstr("returned 7"));
  EXPECT_THAT(refusal("return false"), HasSubstr(":2: it returns a boolean"));
}

TEST_F(SubmitScript, AFaultNamesItsLine) {
  EXPECT_THAT(refusal("local x = job.comment .. 1"), HasSubstr(": job_submit.lua:2: attempt to concatenate"));
  EXPECT_THAT(refusal("\nif then"), HasSubstr(": job_submit.lua:3: unexpected symbol"));
  EXPECT_THAT(refusal("error({})"), HasSubstr(": job_submit.lua:2: table: "));
  EXPECT_THAT(refusal("os.exit(0)"), HasSubstr(": job_submit.lua:2: a script cannot exit"));
  EXPECT_THAT(refusal("slurm.log_user('%d', nil)"), HasSubstr(": job_submit.lua:2: "));
  EXPECT_THAT(refusal("local function f()\nreturn 1 end\njob.network = f()"),
              HasSubstr(": job_submit.lua:4: "));
  EXPECT_THAT(refusal("while true do slurm.log_user('again') end"),
              HasSubstr(":2: messages to a user are limited"));
  EXPECT_THAT(run_file("x = 1").refusal().message(), HasSubstr("defines no function slurm_job_submit"));
  EXPECT_THAT(run_file("\xef\xbb\xbf#!/usr/bin/lua\r\n\r\nerror('x')\r\n").refusal().message(),
              HasSubstr("job_submit.lua:3: x"));
}

TEST_F(SubmitScript, GlobalsLastUntilTheTextChangesOrMemoryRunsOut) {
  const std::string body = "n = (n or 0) + 1 slurm.user_msg(n) while job.comment do kept = {kept} end";
  run(body);
  EXPECT_THAT(run(body).notes(), ElementsAre("2"));
  EXPECT_THAT(run(body + " ").notes(), ElementsAre("1"));
  request().set_comment("hoard");
  EXPECT_THAT(refusal(body + " "), HasSubstr("job_submit.lua:2: it needs more than 4 MiB"));
  request().clear_comment();
  EXPECT_THAT(run(body + " ").notes(), ElementsAre("1"));
}

TEST_F(SubmitScript, EachComponentIsRuledOn) {
  call_.mutable_submit()->add_components();
  const pb::Submit ruled = run("job.comment = job.het_job_offset").submit();
  EXPECT_EQ(ruled.request().comment() + ruled.components(0).comment(), "01");
  EXPECT_TRUE(run("return -job.het_job_offset").has_refusal());
}

TEST_F(SubmitScript, AnUpdateIsRuledOnForEachJob) {
  call_.mutable_update()->set_time_limit_change_minutes(5);
  subject_.mutable_job()->set_time_limit_minutes(10);
  call_.add_subjects()->mutable_job()->set_time_limit_minutes(100);
  const pb::FilterRuling ruling = run(R"(end function slurm_job_modify(patch, job)
      if patch.time_limit > 60 then return slurm.ESLURM_INVALID_TIME_LIMIT end
      patch.comment = job.user_name .. job.time_limit)");
  ASSERT_EQ(ruling.patches_size(), 2);
  EXPECT_EQ(ruling.patches(0).update().patch().time_limit_minutes(), 15);
  EXPECT_EQ(ruling.patches(0).update().patch().comment(), "ada10");
  EXPECT_THAT(ruling.patches(1).refusal().message(), HasSubstr("time limit is invalid"));
}

TEST_F(SubmitScript, TheQueueIsReadAPageAtATime) {
  controller_ = [](const pb::Request& request) {
    const pb::JobQuery& query = request.job_query();
    pb::Reply reply;
    reply.mutable_job_page()->add_submissions()->set_uid(7);
    reply.mutable_job_page()->add_jobs()->set_id(query.cursor() + 1);
    if (query.filter().jobs().empty() && query.cursor() < 2)
      reply.mutable_job_page()->set_cursor(query.cursor() + 1);
    return reply;
  };
  EXPECT_THAT(
      run("for id, each in pairs(slurm.jobs) do slurm.user_msg(id .. ':' .. each.user_id) end").notes(),
      ElementsAre("1:7", "2:7", "3:7"));
  EXPECT_EQ(values("slurm.jobs['1'].job_id, slurm.jobs[9], slurm.jobs.x"), "1 nil nil");
}

}  // namespace
}  // namespace allot::filter
