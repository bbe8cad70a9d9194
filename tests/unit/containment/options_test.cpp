#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "model/binding.h"

namespace allot::model {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

template <typename Value>
std::string complaint(const Result<Value>& parsed) {
  return parsed ? "accepted" : parsed.error().message;
}

TEST(BindingOptions, ListsRepeatAndStartAgain) {
  const CpuBinding binding = *parse_cpu_binding("v,mask_cpu:0x0f*2,A0,quiet");
  EXPECT_EQ(binding.kind, CpuBinding::Kind::mask_cpu);
  EXPECT_EQ(binding.is_verbose, false);
  EXPECT_EQ(binding.list.text, "0x0f*2,A0");
  EXPECT_THAT(binding.list.for_task(1), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(binding.list.for_task(2), ElementsAre(5, 7));
  EXPECT_THAT(binding.list.for_task(3), ElementsAre(0, 1, 2, 3));
  EXPECT_THAT(parse_cpu_binding("mask_cpu:100000000000000000000")->list.for_task(0), ElementsAre(80));
  EXPECT_THAT(parse_memory_binding("map_mem:10,0x10")->list.for_task(1), ElementsAre(16));
}

TEST(BindingOptions, FlagsStandAlone) {
  EXPECT_EQ(parse_cpu_binding("q")->kind, CpuBinding::Kind::unstated);
  EXPECT_EQ(parse_cpu_binding("Verbose,Autobind=Cores")->fallback, CpuBinding::Kind::cores);
  EXPECT_TRUE(parse_memory_binding("p,local")->only_prefers);
}

TEST(BindingOptions, GpusHaveTwoSpellings) {
  EXPECT_EQ(parse_gpu_binding("map_gpu:1,0")->kind, GpuBinding::Kind::map);
  EXPECT_EQ(parse_gpu_binding("verbose,per_task:2")->count, 2);
  EXPECT_EQ(*gpu_binding_in("gres/shard:none+gres/gpu:verbose,map:0,1"), "verbose,map:0,1");
  EXPECT_EQ(gpu_binding_in("gres/nic:closest").error().fault, Fault::not_supported);
}

TEST(BindingOptions, MistakesAreNamed) {
  EXPECT_THAT(complaint(parse_cpu_binding("corse")), HasSubstr("'corse' is not one of none, rank, threads"));
  EXPECT_EQ(complaint(parse_cpu_binding("cores,sockets")), "cores and sockets cannot both be given");
  EXPECT_EQ(complaint(parse_cpu_binding("cores:2")), "cores takes no value");
  EXPECT_EQ(complaint(parse_cpu_binding("map_cpu")), "map_cpu: needs a value");
  EXPECT_EQ(complaint(parse_cpu_binding("map_cpu:0,1-3")), "'1-3' is not a number");
  EXPECT_EQ(complaint(parse_cpu_binding("map_cpu:65536")), "'65536' goes above 65535");
  EXPECT_EQ(complaint(parse_cpu_binding("map_cpu:1*0")), "'0' is not a count above 0");
  EXPECT_EQ(complaint(parse_cpu_binding("mask_cpu:0x00")), "the mask '0x00' selects nothing");
  EXPECT_EQ(complaint(parse_cpu_binding("autobind=ldoms")), "autobind takes threads, cores or sockets");
  EXPECT_EQ(complaint(parse_memory_binding("mask_mem:xyz")), "'xyz' is not a hexadecimal mask");
  EXPECT_EQ(complaint(parse_gpu_binding("single:0")), "'0' is not a count above 0");
  EXPECT_THAT(complaint(parse_hint("fast")), HasSubstr("is not one of compute_bound"));
  EXPECT_THAT(complaint(parse_cpu_distribution("block:block:block")), HasSubstr("three levels"));
  EXPECT_THAT(complaint(gpu_binding_in("gpu:closest")), HasSubstr("is not like gres/gpu:closest"));
}

}  // namespace
}  // namespace allot::model
