#include "site.h"

namespace allot::config {
namespace {

const std::string kThreeHosts = "SlurmctldHost=h1(10.0.0.1)\nSlurmctldHost=h2(10.0.0.2)\nSlurmctldHost=h3\n";

TEST_F(Site, SqliteHasOneController) {
  for (const char* allot_conf :
       {"", "StateStore=SQLite\n", "StateStore=postgres://db\nStateStore=sqlite\n"}) {
    write("allot.conf", allot_conf);
    const model::Config& config = read(kThreeHosts + kSmallCluster);
    EXPECT_EQ(config.settings.store.database, "");
    EXPECT_THAT(config.settings.store.controllers, ElementsAre("h1"));
    EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("needs StateStore=postgresql://"),
                                                      StartsWith("slurm.conf:3: SlurmctldHost=h3")));
    EXPECT_EQ(shown(config, "SlurmctldHost[1]"), "absent");
  }
}

TEST_F(Site, PostgresqlHasAControllerForEachLine) {
  write("allot.conf", "StateStore=postgresql://ann@db/allot\n");
  const model::Config& config = read(kThreeHosts + "SlurmctldHost=h2\nSlurmctldTimeout=9\n" + kSmallCluster);
  EXPECT_THAT(config.settings.store.controllers, ElementsAre("h1", "h2", "h3"));
  EXPECT_EQ(config.settings.controller_host, "h1");
  EXPECT_EQ(config.settings.controller_address, "10.0.0.1");
  EXPECT_EQ(config.settings.store.lease_time.count(), 3);
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());
  EXPECT_THAT(found(Kind::not_needed), ElementsAre(HasSubstr("LeaseTime")));
  EXPECT_EQ(shown(config, "SlurmctldHost[0]"), "h1(10.0.0.1)");
  EXPECT_EQ(shown(config, "SlurmctldHost[1]"), "h2(10.0.0.2)");
  EXPECT_EQ(shown(config, "SlurmctldHost[2]"), "h3");
  for (const auto& setting : config.shown) EXPECT_THAT(setting.value(), Not(HasSubstr("postgres")));
}

TEST_F(Site, OlderKeysNameControllersToo) {
  write("allot.conf", "StateStore=postgres://db\n");
  const auto controllers = [&](const std::string& keys) {
    return read(keys + kSmallCluster).settings.store.controllers;
  };
  EXPECT_THAT(controllers(""), IsEmpty());
  EXPECT_THAT(controllers("SlurmctldHost=a,b(x)\n"), ElementsAre("a", "b"));
  EXPECT_THAT(controllers("ControlMachine=a\nBackupController=\n"), ElementsAre("a"));
  EXPECT_THAT(controllers("BackupController=b\nBackupAddr=x\nControlMachine=a\n"), ElementsAre("a", "b"));
  EXPECT_THAT(found(Kind::unsupported), IsEmpty());
  EXPECT_THAT(controllers("SlurmctldHost=c\nBackupController=b\n"), ElementsAre("c"));
  EXPECT_THAT(found(Kind::doubt), ElementsAre(HasSubstr("BackupController is ignored")));
  EXPECT_THAT(controllers("BackupController=b\n"), IsEmpty());
  EXPECT_THAT(found(Kind::doubt), ElementsAre(HasSubstr("needs ControlMachine")));
}

TEST_F(Site, ABackupThatMustNotScheduleIsNotSupported) {
  const std::string slurm_conf = "SchedulerParameters=no_backup_scheduling\nSlurmctldHost=a,b\n";
  read(slurm_conf);
  EXPECT_THAT(found(Kind::not_needed), ElementsAre(HasSubstr("no_backup_scheduling")));
  write("allot.conf", "StateStore=postgres://db\n");
  read(slurm_conf);
  EXPECT_THAT(found(Kind::unsupported), ElementsAre(HasSubstr("no_backup_scheduling")));
}

TEST_F(Site, AUriIsKeptAsItIs) {
  for (const std::string uri :
       {"postgresql://", "postgres://ann@db:5432/allot", "postgresql://%2Frun%2Fpg:5433/password",
        "postgresql://a:1,[::1]:2,b/allot?target_session_attrs=read-write&passfile=/etc/allot/password",
        "postgresql:///allot?host=/run/a:b,/run/c&user=ann@lab&options=-c%20a%3Db%"}) {
    write("allot.conf", "StateStore=" + uri + "\n");
    EXPECT_EQ(read(kSmallCluster).settings.store.database, uri);
    EXPECT_THAT(found(Kind::mistake), IsEmpty());
  }
}

TEST_F(Site, APasswordInTheUriIsRefusedAndNotRepeated) {
  for (const std::string rest : {"ann:hunter2@db/allot", "db/allot?password=hunter2", "?sslpassword=hunter2",
                                 "db?user=ann&pass%77ord=hunter2", "ann:hunter/2@db", "ann:hunter#2@db",
                                 "ann:hunter?2@db", "db?password=hunter@2"}) {
    write("allot.conf", "StateStore=postgresql://" + rest + "\n");
    EXPECT_EQ(read(kSmallCluster).settings.store.database, "") << rest;
    EXPECT_THAT(found(Kind::mistake), ElementsAre(AllOf(HasSubstr("passfile="), Not(HasSubstr("hunter")))));
  }
  for (const std::string value : {"mysql://ann:hunter2@db", "'host=db password=hunter2'", ""}) {
    write("allot.conf", "StateStore=" + value + "\n");
    read(kSmallCluster);
    EXPECT_THAT(found(Kind::mistake), ElementsAre(AllOf(HasSubstr("expected"), Not(HasSubstr("hunter")))));
  }
}

TEST_F(Site, LeaseTimeHasBounds) {
  write("allot.conf", "LeaseTime=300\nStateStore=postgres://db\n");
  EXPECT_EQ(read(kSmallCluster).settings.store.lease_time.count(), 300);
  EXPECT_THAT(found(Kind::not_needed), IsEmpty());
  for (const std::string value : {"0", "301", "1.5"}) {
    write("allot.conf", "LeaseTime=" + value + "\n");
    read(kSmallCluster);
    EXPECT_THAT(found(Kind::mistake), ElementsAre(HasSubstr("LeaseTime")));
  }
  write("allot.conf", "LeaseTime=1\n");
  read(kSmallCluster);
  EXPECT_THAT(found(Kind::not_needed), ElementsAre(HasSubstr("only with StateStore")));
}

TEST_F(Site, AnUnreadableAllotConfDoesNotMeanSqlite) {
  write("slurm.conf", kSmallCluster);
  std::filesystem::create_directory(path("allot.conf"));
  EXPECT_FALSE(load(path("slurm.conf")));
}

}  // namespace
}  // namespace allot::config
