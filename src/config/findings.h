#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace allot::config {

enum class Kind : std::uint8_t {
  honoured,
  not_needed,
  unsupported,
  doubt,    // The cluster starts, but perhaps not as was meant.
  mistake,  // The cluster does not start.
};

// One thing to say about a configuration.
struct Finding {
  Kind kind;
  std::string where;    // `file:line`
  std::string subject;  // The key, with its value if that decided the kind. Empty if no one key is meant.
  std::string note;
  std::size_t repeats = 0;  // Later lines of which the same is true.
};

// `file:line: ...`, on one line.
std::string describe(const Finding& finding);

struct Place {
  std::uint32_t file = 0;  // From Findings::add_file.
  std::uint32_t line = 0;  // 0 for the file as a whole.
  auto operator<=>(const Place&) const = default;
};

// Collects findings, so that one reading reports every mistake.
class Findings {
 public:
  Place add_file(std::string name);
  std::string where(Place place) const;

  void mistake(Place place, std::string note);
  void doubt(Place place, std::string note);

  // A key that gets the same answer on many lines is recorded once.
  void classify(Place place, Kind kind, std::string_view subject, std::string_view why);

  bool has_mistakes() const;

  // By file, then by line.
  std::vector<Finding> in_order() &&;

 private:
  void add(Place place, Kind kind, std::string subject, std::string note);

  std::vector<std::string> files_;
  std::vector<std::pair<Place, Finding>> found_;
  std::unordered_map<std::string, std::size_t> classified_;  // Indexes into found_.
};

}  // namespace allot::config
