#include "step/binding.h"

#include <set>

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "base/text.h"

namespace allot::step {
namespace {

using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::IsSupersetOf;

// Two sockets of two cores of two threads, with a NUMA node on each socket.
constexpr const char* kSmall = "package:2 [numa] core:2 pu:2";

class Bindings : public testing::Test {
 protected:
  Bindings() {
    configure(2, 2, 2);
    policy().set_binds_tasks(true);
    order_.mutable_launch()->set_node("n1");
    order_.mutable_tasks()->mutable_grant()->add_slots();
    order_.mutable_tasks()->mutable_grant()->add_parts();
  }

  pb::NodePolicy& policy() { return *order_.mutable_surroundings()->mutable_policy(); }
  pb::TaskBinding& options() { return *order_.mutable_tasks()->mutable_spec()->mutable_binding(); }

  void configure(unsigned sockets, unsigned cores, unsigned threads, unsigned cpus = 0) {
    pb::NodeSpec& node = *order_.mutable_surroundings()->mutable_node();
    node.set_sockets(sockets);
    node.set_cores_per_socket(cores);
    node.set_threads_per_core(threads);
    node.set_cpus(cpus != 0 ? cpus : sockets * cores * threads);
    give({0, node.cpus() - 1});
  }

  void give(std::initializer_list<unsigned> ranges) {
    order_.mutable_launch()->mutable_step_share()->mutable_cpu_ranges()->Assign(ranges.begin(), ranges.end());
  }

  Result<std::vector<Binding>> plan(unsigned tasks, unsigned cpus_per_task = 1) {
    auto& ranks = *order_.mutable_launch()->mutable_step_share()->mutable_ranks();
    ranks.Clear();
    for (unsigned task = 0; task < tasks; ++task) ranks.Add(10 + task);
    order_.mutable_tasks()->mutable_grant()->mutable_parts(0)->set_cpus_per_task(cpus_per_task);
    ALLOT_ASSIGN(const affinity::Machine machine, affinity::describe_machine(machine_));
    return plan_bindings(order_, machine);
  }

  // Each task's CPUs, as in `0,1 2,3`, with `-` for one that is unbound.
  std::string bind(const std::string& option, unsigned tasks, unsigned cpus_per_task = 1) {
    options().set_cpus(option);
    const auto bindings = plan(tasks, cpus_per_task);
    if (!bindings) return bindings.error().message;
    std::vector<std::string> masks;
    for (const Binding& binding : *bindings) {
      std::vector<std::string> cpus;
      cpus.reserve(binding.cpus.size());
      for (const unsigned cpu : binding.cpus) cpus.push_back(std::to_string(cpu));
      masks.push_back(cpus.empty() ? "-" : join(cpus));
    }
    return join(masks, " ");
  }

  pb::StepOrder order_;
  std::string machine_ = kSmall;
};

TEST_F(Bindings, EachKind) {
  EXPECT_EQ(bind("none", 2), "- -");
  EXPECT_EQ(bind("rank", 3), "0 1 2");
  EXPECT_EQ(bind("threads", 8), "0 4 2 6 1 5 3 7");
  EXPECT_EQ(bind("cores", 4), "0,1 4,5 2,3 6,7");
  EXPECT_EQ(bind("sockets", 3), "0,1,2,3 4,5,6,7 0,1,2,3");
  EXPECT_EQ(bind("ldoms", 2), "0,1,2,3 4,5,6,7");
  EXPECT_EQ(bind("rank_ldom", 3), "0,1,2,3 4,5,6,7 0,1,2,3");
  EXPECT_EQ(bind("map_cpu:7,0*2", 4), "7 0 0 7");
  EXPECT_EQ(bind("mask_cpu:0x81,6", 2), "0,7 1,2");
  EXPECT_EQ(bind("map_ldom:1,0", 2), "4,5,6,7 0,1,2,3");
  EXPECT_EQ(bind("mask_ldom:3", 1), "0,1,2,3,4,5,6,7");
}

TEST_F(Bindings, StayWithinTheStep) {
  give({2, 5});
  EXPECT_EQ(bind("sockets", 2), "2,3 4,5");
  EXPECT_EQ(bind("threads", 6), "2 4 3 5 2 4");
  EXPECT_EQ(bind("map_cpu:5", 1), "5");
  EXPECT_EQ(bind("mask_cpu:0x6", 1),
            "CPU binding outside of job step allocation, allocated CPUs are: 0x3C. The step has no CPU 1");
  give({0, 3});
  EXPECT_THAT(bind("map_ldom:1", 1), HasSubstr("no CPU in locality domain 1"));
}

TEST_F(Bindings, DomainsAreNumaNodesOrElseSockets) {
  machine_ = "package:2 group:2 [numa] core:1 pu:2";
  EXPECT_EQ(bind("ldoms", 4), "0,1 4,5 2,3 6,7");
  EXPECT_EQ(bind("map_ldom:1", 1), "2,3");
  machine_ = "package:2 core:2 pu:2";
  EXPECT_EQ(bind("map_ldom:1", 1), "4,5,6,7");
}

TEST_F(Bindings, Distributions) {
  const auto distribute = [&](const char* levels, unsigned tasks, unsigned cpus_per_task) {
    options().set_distribution(levels);
    return bind("threads", tasks, cpus_per_task);
  };
  EXPECT_EQ(distribute("block", 4, 1), "0 1 2 3");
  EXPECT_EQ(distribute("block:cyclic", 6, 1), "0 2 1 3 4 6");
  EXPECT_EQ(distribute("cyclic:block,Pack", 4, 1), "0 4 1 5");
  EXPECT_EQ(distribute("*", 4, 2), "0,1 4,5 2,3 6,7");
  EXPECT_EQ(distribute("block", 2, 3), "0,1,2 3,4,5");
  EXPECT_EQ(distribute("cyclic", 2, 3), "0,1,2 4,5,6");
  EXPECT_EQ(distribute("fcyclic", 4, 2), "0,4 2,6 1,5 3,7");
  EXPECT_EQ(distribute("block:fcyclic", 2, 2), "0,2 1,3");
  options().set_distribution("block");
  EXPECT_EQ(bind("cores", 2), "0,1 2,3");
  EXPECT_EQ(bind("cores", 5), "0,1 0,1 2,3 2,3 4,5");
}

TEST_F(Bindings, NoCpuIsDealtTwiceWhileAnotherIsFree) {
  machine_ = "package:3 core:4 pu:2";
  configure(3, 4, 2);
  give({1, 9, 12, 12, 16, 23});
  for (const char* sockets : {"block", "cyclic", "fcyclic"}) {
    for (const char* cores : {"block", "cyclic", "fcyclic"}) {
      for (unsigned each = 1; each <= 18; ++each) {
        options().set_distribution(fmt::format("{}:{}", sockets, cores));
        options().set_cpus("threads");
        const auto bindings = plan(18 / each, each);
        std::set<unsigned> used;
        for (const Binding& binding : *bindings) used.insert(binding.cpus.begin(), binding.cpus.end());
        EXPECT_EQ(used.size(), 18 / each * each) << options().distribution() << " by " << each;
      }
    }
  }
}

TEST_F(Bindings, AutomaticBindingNeedsAMatch) {
  EXPECT_EQ(bind("", 4, 2), "0,1 4,5 2,3 6,7");
  EXPECT_EQ(bind("", 2, 2), "0,1,2,3 4,5,6,7");
  EXPECT_EQ(bind("", 4), "0,1 4,5 2,3 6,7");
  EXPECT_EQ(bind("", 2), "0,1,2,3 4,5,6,7");
  give({0, 5});
  EXPECT_EQ(bind("", 1), "0,1,2,3,4,5");
  policy().set_default_cpu_binding("autobind=cores");
  EXPECT_EQ(bind("", 1), "0,1");
  policy().set_default_cpu_binding("none");
  EXPECT_EQ(bind("", 3), "- - -");
  EXPECT_EQ(bind("cores", 1), "0,1");
}

TEST_F(Bindings, WithoutTheAffinityPluginOnlyWhatIsAskedFor) {
  policy().set_binds_tasks(false);
  EXPECT_EQ(bind("", 2), "- -");
  EXPECT_THAT(plan(2)->front().variables, IsEmpty());
  EXPECT_EQ(plan(2)->back().sockets, 0b10);
  EXPECT_EQ(bind("cores", 2), "0,1 4,5");
  options().set_distribution("block");
  EXPECT_EQ(bind("", 3), "0 1 2");
}

TEST_F(Bindings, HintsAndThreadCounts) {
  options().set_hint("nomultithread");
  EXPECT_EQ(bind("", 2, 2), "0,2 4,6");
  options().set_hint("compute_bound");
  EXPECT_EQ(bind("", 4), "0 4 2 6");
  options().set_hint("memory_bound");
  EXPECT_EQ(bind("", 1, 2), "0,4");
  options().set_hint("multithread");
  EXPECT_EQ(bind("", 2, 2), "0,1 4,5");
  options().Clear();
  options().set_threads_per_core(1);
  EXPECT_EQ(bind("sockets", 2), "0,2 4,6");
  options().Clear();
  options().set_tasks_per_core(1);
  options().set_distribution("block");
  EXPECT_EQ(bind("", 2), "0,1 2,3");
  EXPECT_EQ(bind("threads", 2), "0 2");
}

TEST_F(Bindings, UseTheKernelsNumbers) {
  machine_ = "package:2 core:2 pu:2(indexes=0,4,1,5,2,6,3,7)";
  EXPECT_EQ(bind("cores", 4), "0,4 2,6 1,5 3,7");
  EXPECT_EQ(bind("map_cpu:4", 1), "4");
  EXPECT_EQ(plan(1)->front().sockets, 0b01);
  configure(2, 2, 2, 4);  // A CPU is a whole core.
  EXPECT_EQ(bind("rank", 2), "0,4 1,5");
  options().set_hint("nomultithread");
  EXPECT_EQ(bind("", 4), "0 2 1 3");
  options().Clear();
  configure(2, 1, 1);  // Less than the machine has.
  EXPECT_EQ(bind("rank", 2), "0 2");
  configure(8, 1, 1);  // Only CPUs= was given.
  EXPECT_EQ(bind("rank", 3), "0 4 1");
}

TEST_F(Bindings, WrapRoundASmallerMachine) {
  machine_ = "core:2 pu:1";
  configure(2, 2, 1);
  EXPECT_EQ(bind("rank", 4), "0 1 0 1");
  EXPECT_EQ(plan(4)->back().sockets, 0b10);
  give({3, 3});
  EXPECT_EQ(bind("map_cpu:1,3", 2), "1 1");
  EXPECT_THAT(bind("map_cpu:0", 1), HasSubstr("outside of job step allocation"));
}

TEST_F(Bindings, AScriptHasItsJobsCpus) {
  order_.clear_tasks();
  order_.mutable_launch()->clear_step_share();
  for (const unsigned end : {3, 5}) order_.mutable_launch()->mutable_job_share()->add_cpu_ranges(end);
  const affinity::Machine machine = *affinity::describe_machine(kSmall);
  EXPECT_THAT(plan_bindings(order_, machine)->front().cpus, ElementsAre(3, 4, 5));
  policy().set_binds_tasks(false);
  EXPECT_THAT(plan_bindings(order_)->front().cpus, IsEmpty());
}

TEST_F(Bindings, Memory) {
  const auto nodes = [&](const char* option, std::size_t task) {
    options().set_memory(option);
    return plan(2)->at(task).memory_nodes;
  };
  EXPECT_THAT(nodes("none", 0), IsEmpty());
  EXPECT_THAT(nodes("local", 1), ElementsAre(1));
  EXPECT_THAT(nodes("rank", 1), ElementsAre(1));
  EXPECT_THAT(nodes("map_mem:1,0", 1), ElementsAre(0));
  EXPECT_THAT(nodes("mask_mem:3", 1), ElementsAre(0, 1));
  EXPECT_THAT(nodes("prefer,mask_mem:3", 1), ElementsAre(0));
  EXPECT_THAT(plan(1)->front().variables, Contains("SLURM_MEM_BIND_PREFER=prefer"));
  options().set_memory("map_mem:2");
  EXPECT_THAT(bind("", 1), HasSubstr("there is no NUMA node 2"));
}

TEST_F(Bindings, AreReported) {
  options().set_cpus("verbose,cores");
  options().set_memory("v,local");
  const Binding second = plan(2)->back();
  EXPECT_THAT(second.variables,
              IsSupersetOf({"SLURM_CPU_BIND=verbose,mask_cpu:0x03,0x30", "SLURM_CPU_BIND_VERBOSE=verbose",
                            "SLURM_CPU_BIND_TYPE=mask_cpu:", "SLURM_CPU_BIND_LIST=0x03,0x30",
                            "SLURM_MEM_BIND=verbose,local", "SLURM_MEM_BIND_TYPE=local"}));
  EXPECT_EQ(second.remark,
            "cpu-bind=MASK - n1, task 11  1: mask 0x30 set\nmem-bind=LOCAL - n1, task 11  1: mask 0x2 set\n");
  options().Clear();
  options().set_cpus("none");
  EXPECT_THAT(plan(1)->front().variables, Contains("SLURM_CPU_BIND_TYPE=none"));
  EXPECT_EQ(plan(1)->front().remark, "");
}

}  // namespace
}  // namespace allot::step
