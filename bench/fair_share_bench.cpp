// Times the core while fair share and age reorder a long queue, and while limits hold all of it.
//
//   fair_share_bench [NODES [JOBS [USERS [SHAPES]]]]    SHAPES is 1 or 1000; users are 49 to an account

#include "loaded_cluster.h"

namespace allot::bench {
namespace {

constexpr std::uint32_t kUsersInAnAccount = 49;
constexpr std::uint32_t kAccountsInADivision = 20;
constexpr std::uint32_t kFirstUid = 10'000;
constexpr std::string_view kPolicy =
    "AccountingStorageEnforce=limits,qos\n"
    "PriorityWeightFairshare=100000\nPriorityWeightAge=10000\nPriorityWeightAssoc=1000\n";
constexpr std::uint32_t kEditsInARequest = 200;
constexpr int kPeriods = 3;
constexpr std::uint32_t kCompletions = 200;

using Edit = pb::RegistryChange::Edit;
using Words = std::initializer_list<std::pair<std::string, std::string>>;

pb::Request edit(Edit::Verb verb, pb::Entity entity, Words where, Words set) {
  pb::Request request;
  Edit& made = *request.mutable_registry_change()->add_edits();
  made.set_verb(verb);
  made.set_entity(entity);
  const auto fill = [](auto& settings, Words words) {
    for (const auto& [key, value] : words) {
      pb::Setting& setting = *settings.Add();
      setting.set_key(key);
      setting.set_value(value);
    }
  };
  fill(*made.mutable_where(), where);
  fill(*made.mutable_set(), set);
  return request;
}

// Divisions, their accounts and those accounts' users, with random shares and priorities. Returns how many.
std::uint32_t add_associations(LoadedCluster& cluster, std::uint32_t users) {
  std::mt19937 random{1};
  std::uint32_t count = 0;
  pb::Request batch;
  const auto add = [&](pb::Entity entity, const std::string& name, const std::string& parent) {
    batch.MergeFrom(edit(Edit::ADD, entity, {},
                         {{"Name", name},
                          {entity == pb::ENTITY_USER ? "Account" : "Parent", parent},
                          {"Fairshare", std::to_string(1 + random() % 10)},
                          {"Priority", std::to_string(random() % 100)}}));
    if (count % kEditsInARequest == 0) cluster.ask(std::exchange(batch, {}));
    ++count;
  };
  std::string division;
  std::string account;
  for (std::uint32_t user = 0; user < users; ++user) {
    if (user % (kUsersInAnAccount * kAccountsInADivision) == 0)
      add(pb::ENTITY_ACCOUNT, division = fmt::format("division{}", user), "root");
    if (user % kUsersInAnAccount == 0)
      add(pb::ENTITY_ACCOUNT, account = fmt::format("account{}", user), division);
    const std::string name = fmt::format("user{}", user);
    add(pb::ENTITY_USER, name, account);
    cluster.add_user(
        {Uid{kFirstUid + user}, Gid{100}, {"login", model::CertificateRole::admin}, name, "users"});
  }
  if (batch.has_registry_change()) cluster.ask(batch);
  return count;
}

pb::Request limit_qos(const std::string& key, const std::string& value) {
  return edit(Edit::MODIFY, pb::ENTITY_QOS, {{"Name", "normal"}}, {{key, value}});
}

void show_work(const Figures& figures) {
  show("slice", figures.slices, 1000, "ms");
  fmt::print("    {:.2f} s in all\n", std::reduce(figures.slices.begin(), figures.slices.end()) / 1e6);
}

void measure_updates(LoadedCluster& cluster) {
  for (int period = 1; period <= kPeriods; ++period) {
    fmt::print("  period {}: the ledger's update, the new order and the new plan\n", period);
    show_work(cluster.rest(model::PriorityPolicy{}.period));
    cluster.turn_over(kCompletions, 1ms);  // New jobs start, and so change the shares.
  }
  show("an event every millisecond", cluster.turn_over(10 * kCompletions, 1ms));
}

void measure_limit(LoadedCluster& cluster, const std::string& key, const std::string& value) {
  fmt::print("  setting {}={} on the QOS of every job\n", key, value);
  fmt::print("    the change: {:.1f} ms\n", cluster.ask(limit_qos(key, value)) / 1000);
  show_work(cluster.rest(2s));
  show("then an event every millisecond", cluster.turn_over(kCompletions, 1ms));
  cluster.ask(limit_qos(key, key == "GrpTRES" ? "cpu=-1" : "-1"));
  cluster.rest(2s);
}

}  // namespace
}  // namespace allot::bench

int main(int argc, char** argv) {
  using namespace allot;
  const auto argument = [&](int index, std::uint32_t otherwise) {
    return index < argc ? parse_number<std::uint32_t>(argv[index]).value_or(0) : otherwise;
  };
  const std::uint32_t nodes = argument(1, 10'000);
  const std::uint32_t jobs = argument(2, 1'000'000);
  const std::uint32_t users = argument(3, 49'000);
  const std::uint32_t shapes = argument(4, 1000);
  if (argc > 5 || nodes < 1000 || jobs < 10 * nodes || users == 0 || (shapes != 1 && shapes != 1000)) {
    fmt::print(
        stderr,
        "usage: fair_share_bench [NODES [JOBS [USERS [SHAPES]]]], with at least 1000 nodes, ten jobs for "
        "each, and 1 or 1000 shapes\n");
    return 2;
  }
  bench::LoadedCluster cluster(nodes, bench::kPolicy);
  const std::uint32_t associations = bench::add_associations(cluster, users);
  cluster.fill();
  if (shapes == 1) cluster.keep_one_shape();
  cluster.load(jobs);
  fmt::print("{} nodes, {} associations, {} jobs running, {} submitted in {} shapes\n", nodes, associations,
             cluster.running(), jobs, shapes);
  bench::measure_updates(cluster);
  bench::measure_limit(cluster, "GrpJobs", std::to_string(cluster.running()));
  bench::measure_limit(cluster, "GrpTRES", fmt::format("cpu={}", nodes * bench::kNodeCpus * 9 / 10));
  bench::measure_limit(cluster, "MaxJobsPerUser", "1");
}
