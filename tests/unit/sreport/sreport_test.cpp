// Reports on a real store. Slurm 22.05 printed the same layouts for the same jobs.

#include <ctime>

#include "base/text.h"
#include "cli/slurm/sreport/reports.h"
#include "unit/store/store_fixture.h"

namespace allot::cli::sreport {
namespace {

using store::change_of;
using testing::HasSubstr;

class SreportTest : public store::StoreTest {
 protected:
  static constexpr std::int64_t kMinute = 60'000;

  // On three nodes of eight CPUs, of which n3 is drained and n2 reserved for an hour, jobs wait ten minutes
  // and run for forty. It is now one o'clock on the next day.
  SreportTest() {
    set_zone("UTC");
    reopen();
    commit({inventory(), drained("n3"), reserved("n2"), account(1, "root", 0), account(2, "sci", 1),
            account(3, "phys", 2), account(4, "art", 1)});
    run_job(1, "ann", "phys", 2, "k1", "high");
    run_job(2, "ann", "art", 4, "*k2");
    run_job(3, "bob", "sci", 1, "k1");
    run_job(4, "cat", "root", 1, "");
    catch_up();
    now_ms_ = kNoon + 25 * kHour;
  }

  static void set_zone(const char* zone) {
    setenv("TZ", zone, 1);
    tzset();
  }

  static pb::Change inventory() {
    pb::Inventory inventory;
    pb::Inventory::Group& group = *inventory.add_groups();
    group.set_nodes("n[1-3]");
    for (const auto& [name, count] : {std::pair{"cpu", 8}, {"mem", 8000}}) {
      pb::Tres& tres = *group.add_tres();
      tres.set_name(name);
      tres.set_count(static_cast<std::uint64_t>(count));
    }
    return change_of(pb::Change::INVENTORY, 0, inventory.SerializeAsString());
  }

  static pb::Change drained(const std::string& name) {
    pb::NodeRecord node;
    node.set_name(name);
    node.set_drain(pb::NodeRecord::ADMINISTRATOR);
    node.set_reason("bad\nfan");
    node.set_reason_user("root");
    return change_of(pb::Change::NODE, 1, node.SerializeAsString());
  }

  static pb::Change reserved(const std::string& node) {
    pb::Reservation record;
    record.set_name("r1");
    record.set_nodes(node);
    record.set_start_ms(kNoon);
    record.set_end_ms(kNoon + kHour);
    return change_of(pb::Change::RESERVATION, 1, record.SerializeAsString());
  }

  static pb::Change account(std::uint32_t id, const std::string& name, std::uint32_t parent) {
    pb::RegistryEntry entry;
    entry.mutable_association()->set_id(id);
    entry.mutable_association()->set_cluster("lab");
    entry.mutable_association()->set_account(name);
    entry.mutable_association()->set_parent_id(parent);
    return change_of(pb::Change::REGISTRY, id, entry.SerializeAsString());
  }

  void run_job(std::uint32_t id, const std::string& user, const std::string& account, std::uint32_t cpus,
               const std::string& wckey, const std::string& qos = "") {
    pb::Submission submission;
    submission.set_key(id);
    submission.set_uid(1000);
    submission.set_user(user);
    submission.set_has_default_wckey(wckey.starts_with('*'));
    submission.mutable_request()->set_wckey(wckey.substr(wckey.starts_with('*') ? 1 : 0));
    submission.mutable_request()->set_account(account);
    submission.mutable_request()->set_qos(qos);
    submission.mutable_sizing()->set_cpus(cpus);
    pb::JobRecord job;
    job.set_key(id);
    job.set_id(id);
    job.set_submission_key(id);
    job.set_state(pb::COMPLETED);
    job.set_submit_ms(kNoon);
    job.set_eligible_ms(kNoon);
    job.set_start_ms(kNoon + 10 * kMinute);
    job.set_end_ms(kNoon + 50 * kMinute);
    if (user == "bob") job.set_reservation("r1");
    pb::NodeShare& share = *job.mutable_allocation()->add_shares();
    share.set_node(user == "bob" ? "n2" : "n1");
    share.set_cpus(cpus);
    share.set_memory_mib(std::uint64_t{100} * cpus);
    commit({change_of(pb::Change::SUBMISSION, id, submission.SerializeAsString()),
            change_of(pb::Change::JOB, id, job.SerializeAsString())});
  }

  Result<pb::Reply> answer(const pb::Request& request) {
    pb::Reply reply;
    reply.set_cluster(request.has_cluster() ? request.cluster() : "lab");  // A sibling has the same history.
    reply.set_now_ms(now_ms_);
    if (request.has_cluster_query()) {
      reply.mutable_cluster_view()->add_siblings()->set_name("twin");
    } else if (request.has_usage_query()) {
      ALLOT_ASSIGN(*reply.mutable_usage_report(), reader_->report(request.usage_query(), from_ms(now_ms_)));
    } else {
      ALLOT_ASSIGN(*reply.mutable_job_page(), reader_->query(request.history_query(), from_ms(now_ms_)));
    }
    return reply;
  }

  std::string shown(std::string_view line, decltype(&write_report) write = write_report) {
    const std::vector<std::string_view> words = split(line, ' ');
    const Result<std::string> text =
        write([this](const pb::Request& request) { return answer(request); }, modes_,
              std::vector<std::string>(words.begin(), words.end()), from_ms(now_ms_));
    return text ? *text : text.error().message;
  }

  // Its lines as -nP prints them, each ended by `;`.
  std::string brief(std::string_view line, decltype(&write_report) write = write_report) {
    modes_.no_header = true;
    modes_.parsable = Parsable::open;
    std::string text = shown(line, write);
    std::ranges::replace(text, '\n', ';');
    return text;
  }

  Modes modes_;
  const std::string rule_ = std::string(80, '-') + "\n";
};

TEST_F(SreportTest, DividesTheClustersTime) {
  EXPECT_EQ(shown("cluster util end=2027-01-15T14:00 start=2027-01-15T12:00"),
            rule_ + "Cluster Utilization 2027-01-15T12:00:00 - 2027-01-15T13:59:59\n" +
                "Usage reported in CPU Minutes\n" + rule_ +
                "  Cluster Allocate     Down PLND Dow     Idle  Planned Reported \n"
                "--------- -------- -------- -------- -------- -------- -------- \n"
                "      lab      760      960        0     1080       80     2880 \n");
  store::must(set_time_format(modes_, "hourp"));
  modes_.tres = "ALL";
  EXPECT_EQ(brief("cluster util format=tresname,trescount,down"),
            "cpu|24|96(33.33%);mem|24000|96000(33.33%);billing|0|0(0.00%);");
}

TEST_F(SreportTest, SumsUpTheTreeOfAccounts) {
  EXPECT_EQ(shown("cluster account tree"),
            rule_ +
                "Cluster/Account/User Utilization 2027-01-15T00:00:00 - 2027-01-15T23:59:59 (86400 secs)\n" +
                "Usage reported in CPU Minutes\n" + rule_ +
                "  Cluster Account                  Login     Proper Name     Used   Energy \n"
                "--------- -------------------- --------- --------------- -------- -------- \n"
                "      lab root                                                320        0 \n"
                "      lab  root                      cat                       40        0 \n"
                "      lab  art                                                160        0 \n"
                "      lab   art                      ann                      160        0 \n"
                "      lab  sci                                                120        0 \n"
                "      lab   sci                      bob                       40        0 \n"
                "      lab   phys                                               80        0 \n"
                "      lab    phys                    ann                       80        0 \n");
  EXPECT_EQ(brief("cluster account account=SCI format=acc,login,used"),
            "sci||120;sci|bob|40;phys||80;phys|ann|80;");
  EXPECT_EQ(brief("cluster account user=ann format=acc,used"), "art|160;phys|80;");
  EXPECT_EQ(brief("cluster AccountUtilizationByQOS account=sci"),
            "lab|sci|high|80|0;lab|sci|normal|40|0;lab|phys|high|80|0;");
}

TEST_F(SreportTest, RanksUsers) {
  EXPECT_EQ(brief("cluster UserUtilizationByAccount format=login,acc,used"),
            "ann|art|160;ann|phys|80;bob|sci|40;cat|root|40;");
  EXPECT_EQ(brief("user top account=sci format=login,used"), "bob|40;");
  modes_.tres = "mem,cpu";
  EXPECT_EQ(brief("user top group topcount=1"), "lab|ann||art, phys|mem|24000;lab|ann||art, phys|cpu|240;");
}

TEST_F(SreportTest, TellsADefaultWckeyFromANamedOne) {
  EXPECT_EQ(brief("cluster WCKeyUtilizationByUser format=wckey,login,used"),
            "*k2||160;*k2|ann|160;k1||120;k1|ann|80;k1|bob|40;");
  EXPECT_EQ(brief("cluster UserUtilizationByWckey wckeys=k2"), "lab|ann||*k2|160;");
  EXPECT_EQ(brief("job SizesByWckey grouping=2"), "lab|*k2|0|160|57.14%;lab|k1|40|80|42.86%;");
  EXPECT_EQ(brief("job SizesByAccountAndWckey account=sci grouping=2"), "lab|sci:k1|40|80|100.00%;");
}

TEST_F(SreportTest, SortsJobsBySize) {
  EXPECT_THAT(
      shown("job sizes account=sci,art grouping=2,4"),
      testing::EndsWith("Time reported in Minutes\n" + rule_ +
                        "  Cluster   Account      0-1 CPUs      2-3 CPUs     >= 4 CPUs % of cluster \n"
                        "--------- --------- ------------- ------------- ------------- ------------ \n"
                        "      lab       art             0             0           160       57.14% \n"
                        "      lab       sci            40            80             0       42.86% \n"));
  EXPECT_EQ(brief("job sizes grouping=individual printjobcount"), "lab|root|2|1|1|100.00%;");
  EXPECT_EQ(brief("job sizes acctasparent grouping=9"), "lab|art|160|0|57.14%;lab|sci|120|0|42.86%;");
  EXPECT_EQ(brief("job sizes flatview account=sci grouping=9"), "lab|sci|40|0|100.00%;");
  EXPECT_EQ(brief("job sizes nodes=n1 jobs=1,3 flatview grouping=9"), "lab|phys|80|0|100.00%;");
  modes_.tres = "mem";
  EXPECT_EQ(brief("job sizes users=ann,bob grouping=200"), "lab|root|4000|24000|100.00%;");
}

TEST_F(SreportTest, ShowsReservationsAndEvents) {
  EXPECT_EQ(brief("reservation util"), "lab|r1|2027-01-15T12:00:00|2027-01-15T13:00:00|cpu|40|440;");
  EXPECT_EQ(brief("reservation util format=totaltime,trestime,nodes names=r1"), "01:00:00|08:00:00|n2;");
  EXPECT_EQ(brief("reservation util nodes=n1"), "");
  EXPECT_EQ(brief("states=drain", list_events),
            "lab|n3|2027-01-15T12:00:00|Unknown|DRAIN|bad\\x0afan|root(0);");
  EXPECT_EQ(brief("format=duration,tres user=root", list_events), "1-01:00:00|cpu=8,mem=8000M;");
  EXPECT_EQ(brief("mincpus=9", list_events), "");
}

TEST_F(SreportTest, GivesEachClusterItsOwnLines) {
  EXPECT_EQ(brief("cluster util cluster=twin format=cluster,allocated"), "twin|760;");
  EXPECT_EQ(brief("job sizes grouping=individual printjobcount all_clusters"),
            "lab|root|2|1|1|100.00%;twin|root|2|1|1|100.00%;");
  modes_.clusters = "twin,lab";
  EXPECT_EQ(brief("user top topcount=1 format=cluster,used"), "twin|160;lab|160;");
  EXPECT_EQ(brief("format=cluster,nodename", list_events), "twin|n3;lab|n3;");
}

TEST_F(SreportTest, RoundsThePeriodInwardToHoursThatHaveBegun) {
  EXPECT_THAT(shown("cluster util start=01/15-10:01 end=01/15-13:59"),
              HasSubstr("2027-01-15T11:00:00 - 2027-01-15T12:59:59"));
  EXPECT_THAT(shown("cluster util start=01/15-10:00 end=01/15-13:59:59"),
              HasSubstr("2027-01-15T10:00:00 - 2027-01-15T13:59:59"));
  EXPECT_THAT(shown("cluster util start=now-1hour end=now+9hours"),
              HasSubstr("2027-01-16T12:00:00 - 2027-01-16T13:59:59"));
  set_zone("IST-5:30");
  EXPECT_THAT(shown("cluster util"), HasSubstr("2027-01-14T23:30:00 - 2027-01-15T23:29:59"));
  EXPECT_THAT(shown("cluster util start=2027-01-14T23:30:00 end=2027-01-15T23:29:59"),
              HasSubstr("2027-01-14T23:30:00 - 2027-01-15T23:29:59"));
  EXPECT_THAT(shown("cluster util start=now-2hours end=now+1hour"), HasSubstr(" - 2027-01-16T19:29:59"));
}

TEST_F(SreportTest, RefusesWhatItCannotHonour) {
  EXPECT_THAT(shown("cluster bogus"),
              HasSubstr("Not valid report bogus; there are AccountUtilizationByUser, "));
  EXPECT_THAT(shown("cluster"), HasSubstr("too few arguments"));
  EXPECT_THAT(shown("cluster util users=ann"), HasSubstr("Unknown condition: users=ann"));
  EXPECT_THAT(shown("cluster util format=login"), HasSubstr("Unknown field 'login'"));
  EXPECT_THAT(shown("cluster util start=01/15 end=01/14"), HasSubstr("is after end time"));
  EXPECT_THAT(shown("cluster util cluster=far"), HasSubstr("'far'"));
  EXPECT_THAT(shown("job sizes grouping=4,2"), HasSubstr("rising numbers"));
  modes_.tres = "cpu,node";
  EXPECT_THAT(shown("job sizes"), HasSubstr("single --tres type"));
  EXPECT_THAT(shown("cluster util"), HasSubstr("TRES node usage"));
}

}  // namespace
}  // namespace allot::cli::sreport
