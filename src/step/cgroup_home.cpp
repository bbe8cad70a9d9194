#include "step/cgroup_home.h"

#include <algorithm>
#include <array>

#include "base/text.h"

namespace allot::step::cgroups {
namespace {

constexpr std::array<std::string_view, 5> kDutyNames{"freezer", "memory", "cpuset", "devices", "lodging"};

// What precedes the first colon, which is taken off `text` with it.
std::string_view take_field(std::string_view& text) {
  const std::string_view field = text.substr(0, text.find(':'));
  text.remove_prefix(std::min(field.size() + 1, text.size()));
  return field;
}

// mountinfo writes spaces and their like as a backslash and three octal digits.
std::string unescape_mount_path(std::string_view text) {
  std::string path;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const bool is_escape = text[at] == '\\' && at + 3 < text.size();
    unsigned code = 0;
    if (is_escape && std::from_chars(&text[at + 1], &text[at + 3] + 1, code, 8).ec == std::errc{}) {
      path += static_cast<char>(code);
      at += 3;
    } else {
      path += text[at];
    }
  }
  return path;
}

struct CgroupMount {
  Version version;
  std::string root;  // The cgroup that is seen at the mount point: not the top one in many containers.
  std::string point;
  std::vector<std::string_view> options;
};

std::optional<CgroupMount> parse_cgroup_mount(std::string_view line) {
  const std::size_t dash = line.find(" - ");
  if (dash == std::string_view::npos) return std::nullopt;
  const auto general = split(line.substr(0, dash), ' ');
  const auto special = split(line.substr(dash + 3), ' ');
  if (general.size() < 5 || special.size() < 3) return std::nullopt;
  if (special[0] != "cgroup" && special[0] != "cgroup2") return std::nullopt;
  return CgroupMount{special[0] == "cgroup" ? Version::v1 : Version::v2, unescape_mount_path(general[3]),
                     unescape_mount_path(general[4]), split(special[2], ',')};
}

std::optional<Placement> place_in(const CgroupMount& mount, std::string_view membership) {
  take_field(membership);
  const std::vector<std::string_view> controllers = split_list(take_field(membership));
  if (controllers.empty() != (mount.version == Version::v2)) return std::nullopt;
  if (!controllers.empty() && std::ranges::count(mount.options, controllers.front()) == 0)
    return std::nullopt;

  const std::string own = std::string(membership) + (membership.ends_with('/') ? "" : "/");
  const std::string root = mount.root + (mount.root.ends_with('/') ? "" : "/");
  if (!membership.starts_with('/') || !own.starts_with(root)) return std::nullopt;
  const std::string below = own.substr(root.size() - 1);
  if (below.find("/../") != std::string::npos) return std::nullopt;  // It is outside our cgroup namespace.
  return Placement{mount.version,
                   {controllers.begin(), controllers.end()},
                   mount.point,
                   mount.point + below.substr(0, below.size() - 1)};
}

}  // namespace

std::string_view duty_name(Duty duty) { return kDutyNames.at(static_cast<std::size_t>(duty)); }

bool Home::does(Duty duty) const { return std::ranges::count(duties, duty) > 0; }

std::string format_home(const Home& home) {
  std::vector<std::string_view> names(home.duties.size());
  std::ranges::transform(home.duties, names.begin(), duty_name);
  return fmt::format("{}:{}:{}:{}", home.version == Version::v1 ? "v1" : "v2", join(names), home.tag,
                     home.path);
}

Result<Home> parse_home(std::string_view text) {
  const auto refuse = [whole = text] {
    return fail(Fault::incompatible_version, "allot-step cannot make cgroups in '{:.200}'", whole);
  };
  const std::string_view version = take_field(text);
  Home home{.version = version == "v1" ? Version::v1 : Version::v2};
  for (const std::string_view name : split(take_field(text), ',')) {
    const auto* const found = std::ranges::find(kDutyNames, name);
    if (found == kDutyNames.end()) return refuse();
    home.duties.push_back(static_cast<Duty>(found - kDutyNames.begin()));
  }
  home.tag = take_field(text);
  home.path = text;
  if ((version != "v1" && version != "v2") || !home.path.starts_with('/')) return refuse();
  return home;
}

std::vector<Placement> find_placements(std::string_view mounts, std::string_view memberships) {
  std::vector<Placement> placements;
  for (const std::string_view line : split(mounts, '\n')) {
    const auto mount = parse_cgroup_mount(line);
    if (!mount) continue;
    for (const std::string_view membership : split(memberships, '\n')) {
      if (auto placement = place_in(*mount, membership)) placements.push_back(std::move(*placement));
    }
  }
  return placements;
}

}  // namespace allot::step::cgroups
