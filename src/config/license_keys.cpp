#include "config/license_keys.h"

#include "base/limits.h"
#include "config/values.h"

namespace allot::config {
namespace feeds {
namespace {

using model::LicenseFeed;

constexpr std::uint32_t kSecondsInADay = 86'400;
constexpr std::size_t kCommandBytes = 4096;

Result<Verdict> server(LicenseFeed& feed, std::string_view value) {
  ALLOT_TRY(check_name(value, "._-+/@"));
  feed.server = to_lower(value);
  return {};
}

// Blanks part the words, except between quotes. No shell sees them.
Result<std::vector<std::string>> words_of(std::string_view text) {
  std::vector<std::string> words;
  for (text = trim(text); !text.empty(); text = trim(text)) {
    const bool is_quoted = text[0] == '\'' || text[0] == '"';
    const std::size_t end =
        is_quoted ? text.find(text[0], 1) : std::min(text.find_first_of(" \t"), text.size());
    if (end == std::string_view::npos) return fail("a quote is not closed");
    const std::string_view word = is_quoted ? text.substr(1, end - 1) : text.substr(0, end);
    if (!is_quoted && word.find_first_of("|<>&;$`") != std::string_view::npos)
      return fail("no shell runs it, so \"{:.60}\" belongs in a script, or in quotes", word);
    words.emplace_back(word);
    text.remove_prefix(is_quoted ? end + 1 : end);
  }
  return words;
}

Result<Verdict> command(LicenseFeed& feed, std::string_view value) {
  if (value.size() > kCommandBytes) return fail("it is over the limit of {} bytes", kCommandBytes);
  ALLOT_ASSIGN(feed.command, words_of(value));
  if (feed.command.empty() || !feed.command[0].starts_with('/'))
    return fail("expected an absolute path and its arguments, such as \"/opt/flexlm/lmutil lmstat -a\"");
  return {};
}

template <auto kField>
Result<Verdict> seconds(LicenseFeed& feed, std::string_view value) {
  ALLOT_ASSIGN(const std::uint32_t count, read_number(value, 1, kSecondsInADay));
  feed.*kField = std::chrono::seconds{count};
  return {};
}

constexpr Key<LicenseFeed> kKeys[] = {
    {"LicenseServer", server},
    {"Command", command},
    {"Interval", seconds<&LicenseFeed::interval>},
    {"Timeout", seconds<&LicenseFeed::timeout>},
};

}  // namespace
}  // namespace feeds

bool is_license_server_key(std::string_view key) {
  return find_key<model::LicenseFeed>(feeds::kKeys, key) != nullptr;
}

void read_license_server(const Line& line, model::LicensePolicy& policy, Findings& findings) {
  model::LicenseFeed feed;
  if (!KeyReader<model::LicenseFeed>(feeds::kKeys, feed, findings).read(line)) return;
  const Place place = line[0].place;
  if (feed.command.empty()) {
    findings.mistake(place, fmt::format("LicenseServer={} needs a Command", feed.server));
  } else if (std::ranges::count(policy.feeds, feed.server, &model::LicenseFeed::server) > 0) {
    findings.mistake(place, fmt::format("LicenseServer={} is declared twice", feed.server));
  } else if (policy.feeds.size() == kMostLicenseServers) {
    findings.mistake(place, fmt::format("it is past the limit of {} licence servers", kMostLicenseServers));
  } else {
    policy.feeds.push_back(std::move(feed));
  }
}

}  // namespace allot::config
