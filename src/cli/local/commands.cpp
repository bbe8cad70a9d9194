#include "cli/local/commands.h"

#include <sys/stat.h>

#include <optional>

#include "base/text.h"
#include "cli/local/folder.h"
#include "cli/local/lifecycle.h"
#include "cli/local/programs.h"
#include "cli/terminal.h"

namespace allot::cli::local {
namespace {

struct Settings {
  std::optional<std::string> dir;
  std::optional<std::string> config;
  EmulationChoice emulation;
  bool help = false;
};

Result<> set_emulate(Settings& settings, std::string_view /*value*/) {
  settings.emulation.emulate = true;
  return {};
}

Result<> set_connections(Settings& settings, std::string_view value) {
  const std::uint32_t count = parse_number<std::uint32_t>(value).value_or(0);
  if (count == 0) return fail("--connections needs a number above 0, not '{}'", value);
  settings.emulation.connections = count;
  return {};
}

constexpr Option<Settings> kUpOptions[] = {
    {{"config", 'f', "FILE", "",
      "slurm.conf (default: the one last used in DIR, else this machine as one node)"},
     set_text<&Settings::config>},
    {{"emulate", 0, "", "", "emulate the nodes, which then start no process; DIR remembers this"},
     set_emulate},
    {{"connections", 0, "N", "", "how many TLS connections carry the emulated nodes (default: 4)"},
     set_connections},
};

constexpr Option<Settings> kCommonOptions[] = {
    {{"dir", 'd', "DIR", "", "where the cluster keeps everything (default: /var/tmp/allot-UID)"},
     set_text<&Settings::dir>},
    {{"help", 'h', "", "", "show this help"}, set_flag<&Settings::help>},
};

struct Verb {
  std::string_view name;
  std::string_view purpose;
  std::span<const Option<Settings>> own_options;
  Result<> (*act)(const std::string& dir, const Settings&);
};

Result<> perform(const Verb& verb, Arguments arguments) {
  OptionTable<Settings> table(verb.own_options);
  table.add(kCommonOptions);
  Settings settings;
  ALLOT_ASSIGN(const auto operands, table.parse(arguments, settings));
  if (settings.help) {
    print(fmt::format("Usage: allot {} [OPTION...]\n\n{}\n\n{}", verb.name, verb.purpose, table.help()));
    return {};
  }
  if (!operands.empty())
    return fail("unexpected argument '{}'; try 'allot {} --help'", operands[0], verb.name);
  if (settings.dir == "" || settings.config == "") return fail("a path cannot be empty");
  umask(S_IWGRP | S_IWOTH);  // Other users must reach the socket and their scripts, whatever the caller's is.
  return verb.act(settings.dir.value_or(default_folder()), settings);
}

int run_verb(const Verb& verb, Arguments arguments) {
  const Result<> outcome = perform(verb, arguments);
  return outcome ? 0 : report_error("allot", outcome.error().message);
}

Result<> start(const std::string& dir, const Settings& settings) {
  ALLOT_ASSIGN(const Folder folder, Folder::prepare(dir));
  ALLOT_TRY(bring_up(folder, settings.config, settings.emulation));
  print(fmt::format("To use it: eval \"$({} env{})\"\n", shell_word(program_path("allot")),
                    settings.dir ? " --dir " + shell_word(folder.path()) : ""));
  return {};
}

Result<> print_exports(const std::string& dir, const Settings& /*settings*/) {
  ALLOT_ASSIGN(const Folder folder, Folder::inspect(dir));
  print(fmt::format("export ALLOT_SOCKET={}\n", shell_word(folder.socket())));
  print(fmt::format("export SLURM_CONF={}\n", shell_word(folder.recall(Folder::kConfigNote).value_or(""))));
  print(fmt::format("export PATH={}\"${{PATH:+:$PATH}}\"\n", shell_word(commands_folder(folder))));
  return {};
}

Result<> stop(const std::string& dir, const Settings& /*settings*/) {
  if (!Folder::holds_cluster(dir)) {
    report_warning("allot", fmt::format("no cluster has been started in {}", dir));
    return {};
  }
  ALLOT_ASSIGN(const Folder folder, Folder::prepare(dir));
  return take_down(folder);
}

int run_store(const std::string& verb, Arguments arguments) {
  std::vector<std::string> words{verb};
  words.insert(words.end(), arguments.begin(), arguments.end());
  return report_error("allot", become("allot-store", words).message);
}

}  // namespace

int run_up(Arguments arguments) {
  return run_verb(
      {"up", "Starts a cluster on this machine, or restarts what has died of it.", kUpOptions, start},
      arguments);
}

int run_env(Arguments arguments) {
  return run_verb({"env", "Prints the lines that point a shell at a local cluster.", {}, print_exports},
                  arguments);
}

int run_down(Arguments arguments) {
  return run_verb({"down", "Cancels a local cluster's jobs and stops it. Its state stays.", {}, stop},
                  arguments);
}

int run_cert(Arguments arguments) { return report_error("allot", become("allot-cert", arguments).message); }

int run_backup(Arguments arguments) { return run_store("backup", arguments); }
int run_restore(Arguments arguments) { return run_store("restore", arguments); }

int run_simulate(Arguments arguments) {
  return report_error("allot", become("allot-simulate", arguments).message);
}

}  // namespace allot::cli::local
