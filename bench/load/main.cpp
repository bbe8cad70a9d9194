// Submits jobs to a controller over TLS as many users' sbatch would, and prints a summary as JSON.

#include <fcntl.h>
#include <malloc.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "../harness.h"
#include "submitter.h"

namespace allot::bench {
namespace {

struct Settings : Mix {
  std::string controller;
  std::string tls_dir;
  std::string ids_path;
  std::uint32_t count = 1000;
  std::uint32_t window = 2000;
  std::uint32_t patience_seconds = 120;
};

constexpr Option<Settings> kOptions[] = {
    {{"controller", 0, "HOST:PORT", "", "where the controller listens"}, set_text<&Settings::controller>},
    {{"tls-dir", 0, "DIR", "", "a submit or admin certificate"}, set_text<&Settings::tls_dir>},
    {{"count", 0, "N", "", "submissions to make (1000)"}, set_count<&Settings::count>},
    {{"tasks", 0, "N", "", "make each an array of N tasks"}, set_count<&Settings::tasks>},
    {{"users", 0, "N", "", "users, whose uids follow each other (1000)"}, set_count<&Settings::users>},
    {{"first-uid", 0, "UID", "", "the first of them (200000)"}, set_count<&Settings::first_uid>},
    {{"small", 0, "", "", "ask for 1 to 4 CPUs of one node"}, set_flag<&Settings::small>},
    {{"sleep", 0, "SECONDS", "", "make each script a sleep"}, set_count<&Settings::sleep_seconds>},
    {{"hold", 0, "", "", "submit the jobs held"}, set_flag<&Settings::hold>},
    {{"window", 0, "N", "", "the most that are unanswered at once (2000)"}, set_count<&Settings::window>},
    {{"patience", 0, "SECONDS", "", "fail if none is accepted for this long (120)"},
     set_count<&Settings::patience_seconds>},
    {{"ids", 0, "FILE", "", "write the ids there, sorted, as 32-bit numbers in this machine's byte order"},
     set_text<&Settings::ids_path>},
};

Result<> write_ids(const std::string& path, const std::vector<std::uint32_t>& ids) {
  const Fd file(open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0644));
  if (!file) return fail_errno(path);
  return write_all(file.get(), {reinterpret_cast<const char*>(ids.data()), ids.size() * sizeof ids[0]});
}

Result<> generate(const Settings& settings) {
  if (settings.controller.empty() || settings.tls_dir.empty()) return fail("give --controller and --tls-dir");
  Submitter::Plan plan{.count = settings.count,
                       .window = settings.window,
                       .patience = std::chrono::seconds{settings.patience_seconds}};
  ALLOT_ASSIGN(plan.controller, net::parse_endpoint(settings.controller, 6817));
  ALLOT_ASSIGN(plan.identity, net::TlsIdentity::load(settings.tls_dir));
  ALLOT_ASSIGN(Workload workload, Workload::make(settings));

  const std::clock_t cpu_before = std::clock();
  ALLOT_ASSIGN(Submitter::Tally tally, Submitter(std::move(plan), std::move(workload)).run());
  const std::chrono::duration<double> began = tally.began.time_since_epoch();
  const std::chrono::duration<double> took = Submitter::Clock::now() - tally.began;
  const double cpu_seconds = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;

  std::ranges::sort(tally.ids);
  if (const auto twice = std::ranges::adjacent_find(tally.ids); twice != tally.ids.end())
    return fail("two submissions got the id {}", *twice);
  if (!settings.ids_path.empty()) ALLOT_TRY(write_ids(settings.ids_path, tally.ids));
  // `began` is on CLOCK_MONOTONIC, which other processes share.
  fmt::print(R"({{"submissions": {}, "began": {:.6f}, "seconds": {:.6f}, "cpu_seconds": {:.6f}, )"
             R"("retries": {}, "connections": {}, "bytes_each": {}}})"
             "\n",
             settings.count, began.count(), took.count(), cpu_seconds, tally.retries, tally.connections,
             tally.request_bytes / settings.count);
  return {};
}

}  // namespace
}  // namespace allot::bench

int main(int argc, char** argv) {
  using namespace allot::bench;
  std::signal(SIGPIPE, SIG_IGN);
  // Send buffers come and go. Giving their pages back to the kernel would cost more than filling them.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 256 << 20);
  return run_main({argv, argv + argc}, allot::OptionTable<Settings>(kOptions), generate);
}
