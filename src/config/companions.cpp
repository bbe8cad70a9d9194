#include "config/companions.h"

#include <unistd.h>

#include <variant>

#include "config/database_conf.h"
#include "config/values.h"

namespace allot::config {
namespace {

constexpr Key<std::monostate> kPowerActionKeys[] = {
    Key<std::monostate>{"PowerAction|Location|Program", kNoPowerSaving}.repeats(),
};

constexpr std::string_view kUnreadFiles[] = {
    "acct_gather.conf", "burst_buffer.conf", "cli_filter.lua", "helpers.conf",   "mpi.conf",
    "namespace.yaml",   "oci.conf",          "plugstack.conf", "resources.yaml", "topology.yaml",
};

}  // namespace

void report_unread_files(const FileReader& reader, const model::Settings& settings, Findings& findings) {
  const auto report = [&](std::string_view name, Verdict verdict) {
    const std::string path = reader.beside(name);
    if (access(path.c_str(), F_OK) == 0)
      findings.classify(findings.add_file(path), verdict.kind, name, verdict.why);
  };
  for (const std::string_view name : kUnreadFiles) report(name, lacking("the file is not read"));
  if (settings.submit_filter.path.empty())
    report("job_submit.lua", needless("it is run only with JobSubmitPlugins=lua"));
}

void read_database_file(FileReader& reader, model::Config& config, Findings& findings) {
  const std::string path = reader.beside("slurmdbd.conf");
  if (access(path.c_str(), F_OK) != 0) return;
  const Result<std::vector<Line>> lines = reader.read(path);
  if (lines) return read_database_conf(*lines, config, findings);
  // Only a doubt: the file is rightly closed to most users.
  findings.doubt(findings.add_file(path),
                 "not checked, so history and accounts are taken to be private: " + lines.error().message);
  keep_database_private(config.settings.private_data);
}

void check_power_action(const Line& line, Findings& findings) {
  std::monostate unused;
  KeyReader<std::monostate>(kPowerActionKeys, unused, findings).read(line);
}

}  // namespace allot::config
