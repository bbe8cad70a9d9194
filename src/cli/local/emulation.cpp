#include "cli/local/emulation.h"

#include <csignal>

#include "base/text.h"

namespace allot::cli::local {
namespace {

constexpr std::uint32_t kUsualConnections = 4;

// Empty if the report has none of that name.
std::string_view figure_in(std::string_view report, std::string_view name) {
  const std::string key = fmt::format("\"{}\":", name);
  const std::size_t place = report.find(key);
  if (place == std::string_view::npos) return {};
  report.remove_prefix(place + key.size());
  return report.substr(0, report.find_first_of(",}"));
}

}  // namespace

Result<std::optional<std::uint32_t>> choose_emulation(const Folder& folder, const Launcher& launcher,
                                                      const EmulationChoice& choice) {
  if (!folder.is_emulated()) {
    if (!choice.emulate && choice.connections) return fail("--connections is for use with --emulate");
    if (!choice.emulate) return std::nullopt;
    if (Folder::holds_cluster(folder.path()))
      return fail("the cluster in {} has real nodes; choose another folder with --dir", folder.path());
    return choice.connections.value_or(kUsualConnections);
  }
  const std::uint32_t remembered =
      parse_number<std::uint32_t>(folder.recall(Folder::kEmulationNote).value_or(""))
          .value_or(kUsualConnections);
  if (choice.connections && choice.connections != remembered && launcher.emulator().process()) {
    return fail("the cluster in {} is running with --connections {}; run 'allot down' first", folder.path(),
                remembered);
  }
  return choice.connections.value_or(remembered);
}

bool is_emulator_connected(const Folder& folder, const Daemon& emulator) {
  const std::string report = folder.recall(Folder::kEmulatorReport).value_or("");
  const std::string_view connected = figure_in(report, "connected");
  if (!connected.empty() && connected == figure_in(report, "connections")) return true;
  if (emulator.catches(SIGUSR1)) emulator.signal(SIGUSR1);
  return false;
}

}  // namespace allot::cli::local
