#include "cli/json/json.h"

#include <grp.h>
#include <pwd.h>
#include <unistd.h>

#include <cstdlib>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"
#include "cli/terminal.h"

namespace allot::cli {

Result<> check_data_parser(std::string_view name) {
  if (name.starts_with("data_parser/")) name.remove_prefix(name.find('/') + 1);
  if (name.empty() || name == api::kApiVersion || name == "latest") return {};
  return fail("--json={} is not supported: the only data parser is {}", name, api::kApiVersion);
}

api::Envelope command_envelope(std::string cluster) {
  api::Envelope envelope{.cluster = std::move(cluster)};
  if (const char* terminal = ttyname(STDIN_FILENO)) envelope.source = terminal;
  if (const passwd* user = getpwuid(getuid())) envelope.user = user->pw_name;
  if (const group* own = getgrgid(getgid())) envelope.group = own->gr_name;
  const std::string line = read_file("/proc/self/cmdline", limits::kRequestBytes).value_or("");
  for (const std::string_view word : split(line, '\0')) envelope.command.emplace_back(word);
  envelope.command.pop_back();  // A NUL ends the last word too.
  return envelope;
}

api::Writer json_printer() {
  const auto sink = [](std::string_view text) -> Result<> {
    print(text);
    return {};
  };
  const char* style = std::getenv("SLURM_JSON");
  const bool is_compact = style != nullptr && equals_any_case(style, "compact");
  return api::Writer(sink, is_compact ? api::Writer::Layout::compact : api::Writer::Layout::indented);
}

}  // namespace allot::cli
