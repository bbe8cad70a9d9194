#include "config/one_machine.h"
#include "model/retention.h"
#include "site.h"

namespace allot::config {
namespace {

TEST_F(Site, AnEnforcedWordBringsThoseThatItImplies) {
  const auto enforced = [&](const std::string& words) {
    return shown(read("AccountingStorageEnforce=" + words + "\n"), "AccountingStorageEnforce");
  };
  EXPECT_EQ(enforced("0"), "none");
  EXPECT_EQ(enforced("QOS"), "associations,qos");
  EXPECT_EQ(enforced("safe"), "associations,limits,safe");
  EXPECT_EQ(enforced("all"), "associations,limits,qos,safe,wckeys");
  EXPECT_EQ(enforced("2,nosteps"), "associations,limits");
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("nosteps")));

  EXPECT_EQ(shown(read("TrackWCKey=no\nAccountingStorageEnforce=wckeys\n" + kSmallCluster), "TrackWCKey"),
            "Yes");
  EXPECT_THAT(found(Kind::doubt), ElementsAre(HasSubstr("TrackWCKey=no is without effect")));
}

TEST_F(Site, ATrackedResourceThatNoJobCanHaveIsNamed) {
  read("AccountingStorageTRES=gres/gpu:a100,license/sim@db,fs/disk,fs/lustre\nGresTypes=gpu\n" +
       kSmallCluster);
  EXPECT_THAT(found(Kind::doubt), ElementsAre(StartsWith("slurm.conf:1: fs/lustre is never counted")));
}

TEST_F(Site, BillingWeightsAreForEachUnit) {
  const std::string line = "NodeName=n1\nPartitionName=p Nodes=n1 QOS=Short TRESBillingWeights=";
  const pb::Partition partition =
      read(line + "\"CPU=1.0, Mem=0.25G, GRES/gpu=2, license/A=512k, billing=9\"\n").partitions.at(0);
  std::vector<std::pair<std::string, double>> weights;
  for (const auto& each : partition.billing_weights()) weights.emplace_back(each.tres(), each.weight());
  using testing::Pair;
  EXPECT_THAT(weights, ElementsAre(Pair("cpu", 1), Pair("mem", 0.25 / 1024), Pair("gres/gpu", 2),
                                   Pair("license/a", 0.5)));
  EXPECT_EQ(partition.qos(), "short");

  for (const std::string bad : {"CPU", "CPU=-1", "CPU=1,cpu=2", "gpu=1", "Mem=G", "CPU=nan"}) {
    read(line + bad + "\n");
    EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("TRESBillingWeights=" + bad)));
  }
  read(line + "CPU=1,energy=1\n");
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("are billed")));
}

TEST_F(Site, TheDatabasesPolicyKeysAreHonoured) {
  write("slurmdbd.conf",
        "\xef\xbb\xbf"
        "allownodefacct = "
        "Yes\r\nAllResourcesAbsolute=yes\r\nDefaultQOS=Normal,standby\r\nDisableCoordDBD=yes\r\n"
        "TrackWCKey=yes\r\nParameters=PreserveCaseUser, PreserveCaseResource\r\nPrivateData=users,usage\r\n");
  const auto& config = read("AccountingStorageType=slurmdbd\nPrivateData=accounts\n" + kSmallCluster);
  const model::AccountPolicy& policy = config.settings.accounts;
  EXPECT_TRUE(policy.allow_no_default_account && policy.track_wckeys && policy.preserve_user_case);
  EXPECT_FALSE(policy.coordinators_may_edit);
  EXPECT_EQ(policy.default_qos, "normal,standby");
  EXPECT_TRUE(config.settings.license_policy.all_absolute && config.settings.license_policy.preserve_case);
  const model::PrivateData& data = config.settings.private_data;
  EXPECT_TRUE(data.users && data.reports);
  EXPECT_FALSE(data.accounts || data.usage);
  EXPECT_EQ(shown(config, "TrackWCKey"), "Yes");
}

TEST_F(Site, HistoryIsPurgedAsTheDatabaseWouldPurgeIt) {
  write("slurmdbd.conf",
        "ArchiveDir=/srv/old\nArchiveJobs=yes\nPurgeJobAfter=12month\nStepPurge=2\nPurgeTXNAfter=0\n"
        "PurgeUsageAfter=60days\nPurgeResvAfter=3m\nPurgeEventAfter=36HOURS\nPurgeSuspendAfter=1\n");
  const pb::ArchivePolicy policy = read(kSmallCluster).settings.archiving;
  std::string ages;
  for (const pb::Setting& setting : model::archive_settings(policy)) ages += setting.value() + ';';
  EXPECT_EQ(ages, "/srv/old;No;Yes;No;No;No;No;No;50000;36 hours;12 months;3 months;2 months;NONE;60 days;");
  EXPECT_THAT(found(Kind::doubt), ElementsAre(HasSubstr("PurgeEventAfter is shorter than PurgeUsageAfter")));
  EXPECT_THAT(found(Kind::unsupported), ElementsAre());

  write("slurmdbd.conf", "ArchiveScript=/usr/sbin/save\nArchiveJobs=no\nPurgeJobAfter=1\n");
  EXPECT_TRUE(read(kSmallCluster).settings.archiving.jobs().archive());
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("ArchiveScript")));

  pb::Retention rule;
  for (const char* age : {"1year", "2weeks", "30min", "-1", "1.5", "days", "65536", "99999999999"})
    EXPECT_FALSE(model::read_age(age, rule)) << age;
}

TEST_F(Site, TheSubmitScriptIsBesideTheFile) {
  const std::string keys = "JobSubmitPlugins=job_submit/lua,require_timelimit\n" + kSmallCluster;
  model::Config without = read(keys);
  EXPECT_THAT(found(Kind::doubt), ElementsAre(HasSubstr("job_submit.lua is not beside slurm.conf")));
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("require_timelimit")));
  EXPECT_THAT(fit_to_one_machine(without, false, {}), ElementsAre(HasSubstr("does not run")));
  EXPECT_EQ(without.settings.submit_filter.path, "");

  write("job_submit.lua", "");
  write("allot.conf", "JobSubmitTimeout=2\nJobSubmitMemory=1G\n");
  EXPECT_THAT(read(keys).settings.submit_filter,
              testing::FieldsAre(path("job_submit.lua"), std::chrono::seconds{2}, 1024 * limits::kMiB));
  EXPECT_THAT(found(Kind::doubt), IsEmpty());
  read(kSmallCluster);
  EXPECT_THAT(found(Kind::not_needed), Contains(HasSubstr("only with JobSubmitPlugins=lua")));
}

TEST_F(Site, TheFenceProgramIsLeftOutOfALocalClusterThatLacksIt) {
  write("allot.conf", "FenceTimeout=5\nFenceProgram=/no/such/fence\n");
  model::Config config = read(kSmallCluster);
  EXPECT_THAT(config.settings.fence, testing::FieldsAre("/no/such/fence", std::chrono::seconds{5}));
  EXPECT_THAT(fit_to_one_machine(config, false, {}), ElementsAre(HasSubstr("does not run /no/such/fence")));
  EXPECT_EQ(config.settings.fence.program, "");
}

}  // namespace
}  // namespace allot::config
