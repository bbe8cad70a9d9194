#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "base/text.h"
#include "config/syntax.h"

// Each kind of line declares its keys once, in a table of Key. Parsing, `allot check`, did-you-mean and
// `scontrol show config` all come from that table.
namespace allot::config {

struct Verdict {
  Kind kind = Kind::honoured;
  std::string_view why;
};

constexpr Verdict needless(std::string_view why) { return {Kind::not_needed, why}; }
constexpr Verdict lacking(std::string_view why) { return {Kind::unsupported, why}; }
// For a key that asks for something, and lacks another to take effect.
constexpr Verdict in_vain(std::string_view why) { return {Kind::doubt, why}; }

template <typename Target>
struct Key {
  using Reader = Result<Verdict> (*)(Target&, std::string_view value);
  using Printer = std::string (*)(const Target&);

  std::string_view names;  // The manual's spelling, then others after `|`.
  Verdict verdict;
  Reader read = nullptr;       // Overrules `verdict`.
  std::span<const Key> items;  // If the value is a list of `item` and `item=value`.
  std::string_view harmless;
  std::string_view stronger;
  bool repeatable = false;
  bool concealed = false;
  Printer print = nullptr;
  std::string_view shown;

  // A key whose kind is fixed. Its value is never repeated in a report.
  constexpr Key(std::string_view spellings, Verdict fixed) : names(spellings), verdict(fixed) {}
  constexpr Key(std::string_view spellings, Reader reader) : names(spellings), read(reader) {}
  // A list, of which each item is judged on its own.
  constexpr Key(std::string_view spellings, std::span<const Key> list) : names(spellings), items(list) {}

  // With one of these `|`-separated values, an unsupported key asks for nothing. So does `none` or no value.
  constexpr Key unless(std::string_view values) const { return with(&Key::harmless, values); }
  // The key is ignored where this other one is set too.
  constexpr Key yields_to(std::string_view other) const { return with(&Key::stronger, other); }
  // Every mention is read, not only the last.
  constexpr Key repeats() const { return with(&Key::repeatable, true); }
  // The value may hold a secret, so no report repeats it.
  constexpr Key conceals() const { return with(&Key::concealed, true); }
  // `scontrol show config` lists the key, as `printer` gives it: a line for each mention, if it repeats.
  constexpr Key shows(Printer printer) const { return with(&Key::print, printer); }
  // The same, as the site wrote it; `otherwise` stands if the site did not, or if that is not in force.
  constexpr Key shows(std::string_view otherwise) const { return with(&Key::shown, otherwise); }

  constexpr std::string_view name() const { return names.substr(0, names.find('|')); }

 private:
  template <typename T>
  constexpr Key with(T Key::* member, T value) const {
    Key changed = *this;
    changed.*member = value;
    return changed;
  }
};

template <typename Target>
using Keys = std::span<const Key<Target>>;

// What the site wrote for keys and items that are honoured or not needed, by the key's name.
using Written = std::map<std::string_view, std::string>;

// The one of the `|`-separated `names` that equals `word` in any letter case, or nothing.
std::string_view find_spelling(std::string_view names, std::string_view word);

// The one of `names` that `word` is a slip of the fingers away from, or nothing.
std::string_view nearest_spelling(std::span<const std::string_view> names, std::string_view word);

// `cons_tres` for `select/CONS_TRES`: sites write plugins with and without their prefix.
std::string plugin_name(std::string_view value);

// Where the key is last set. The file as a whole, if nowhere.
Place last_place_of(std::string_view key, std::span<const Pair> pairs);

void report_unknown_key(const Pair& pair, std::string_view nearest, Findings& findings);
void report_unknown_item(const Pair& pair, std::string_view item, std::string_view nearest,
                         Findings& findings);

template <typename Target>
const Key<Target>* find_key(Keys<Target> keys, std::string_view name) {
  const auto found =
      std::ranges::find_if(keys, [&](const auto& key) { return !find_spelling(key.names, name).empty(); });
  return found == keys.end() ? nullptr : &*found;
}

template <typename Target>
std::string_view nearest_key(Keys<Target> keys, std::string_view word) {
  std::vector<std::string_view> names;
  for (const auto& key : keys) names.push_back(key.names);
  return nearest_spelling(names, word);
}

// Empty, 0 or UNLIMITED.
bool sets_nothing(std::string_view value);

Verdict judge_fixed(Verdict verdict, std::string_view harmless, std::string_view value);

template <typename Target>
Result<Verdict> read_key(const Key<Target>& key, std::string_view value, Target& target) {
  return key.read != nullptr ? key.read(target, value) : judge_fixed(key.verdict, key.harmless, value);
}

// Reads pairs into a target by a table, and tells the findings what became of each.
template <typename Target>
class KeyReader {
 public:
  KeyReader(Keys<Target> keys, Target& target, Findings& findings, Written* written = nullptr)
      : keys_(keys), target_(target), findings_(findings), written_(written) {}

  // Keys are read in the table's order, whatever the file's, so a row may rely on those above it.
  // Returns false if a value was refused.
  bool read(std::span<const Pair> pairs) {
    std::vector<Use> uses;
    for (const Pair& pair : pairs) {
      if (const Key<Target>* key = find_key(keys_, pair.key)) {
        uses.push_back({key, &pair});
      } else {
        report_unknown_key(pair, nearest_key(keys_, pair.key), findings_);
      }
    }
    std::ranges::sort(uses);
    for (const Use& use : uses) {
      const Pair* winner = overruling(use, uses);
      if (winner == nullptr) {
        use.key->items.empty() ? read_value(*use.key, *use.pair) : read_items(*use.key, *use.pair);
      } else if (winner->value != use.pair->value || !equals_any_case(winner->key, use.pair->key)) {
        findings_.doubt(use.pair->place, fmt::format("{} is ignored: {} at {} overrules it", use.pair->key,
                                                     winner->key, findings_.where(winner->place)));
      }
    }
    return sound_;
  }

 private:
  struct Use {
    const Key<Target>* key;
    const Pair* pair;
    auto operator<=>(const Use&) const = default;
  };

  const Pair* overruling(const Use& use, std::span<const Use> uses) const {
    const auto last_of = [&](const Key<Target>* key) {
      const auto same = std::ranges::equal_range(uses, key, {}, &Use::key);
      return same.empty() ? nullptr : same.back().pair;
    };
    if (!use.key->stronger.empty()) {
      const Pair* stronger = last_of(find_key(keys_, use.key->stronger));
      if (stronger != nullptr && !sets_nothing(stronger->value)) return stronger;
    }
    const Pair* last = last_of(use.key);
    return use.key->repeatable || last == use.pair ? nullptr : last;
  }

  void read_value(const Key<Target>& key, const Pair& pair) {
    const std::string_view name = find_spelling(key.names, pair.key);
    const auto quoted = [&] {
      return key.concealed ? std::string(name) : fmt::format("{}={:.80}", name, pair.value);
    };
    const Result<Verdict> verdict = read_key(key, pair.value, target_);
    if (!verdict) {
      refuse(pair.place, quoted(), verdict.error());
      return;
    }
    const bool value_decided =
        verdict->kind != Kind::honoured && (key.read != nullptr || !key.harmless.empty());
    findings_.classify(pair.place, verdict->kind, value_decided ? quoted() : name, verdict->why);
    if (written_ != nullptr && key.verdict.kind != Kind::unsupported && verdict->kind != Kind::unsupported) {
      (*written_)[key.name()] = pair.value;
    }
  }

  void read_items(const Key<Target>& key, const Pair& pair) {
    std::vector<std::string> kept;
    std::vector<std::string_view> items = split_list(pair.value);
    std::erase_if(items, [](std::string_view item) { return plugin_name(item) == "none"; });
    if (items.empty()) findings_.classify(pair.place, Kind::not_needed, key.name(), "it asks for nothing");
    for (const std::string_view item : items) {
      const std::string_view word = item.substr(0, item.find('='));
      const std::string_view assignment = item.substr(word.size());
      const Key<Target>* row = find_key(key.items, word);
      if (row == nullptr) {
        report_unknown_item(pair, word, nearest_key(key.items, word), findings_);
        continue;
      }
      const std::string_view name = find_spelling(row->names, word);
      const std::string subject = fmt::format("{}={}", key.name(), name);
      const auto verdict = read_key(*row, assignment.empty() ? "yes" : assignment.substr(1), target_);
      if (!verdict) {
        refuse(pair.place, subject, verdict.error());
        continue;
      }
      findings_.classify(pair.place, verdict->kind, subject, verdict->why);
      if (verdict->kind != Kind::unsupported) kept.push_back(fmt::format("{}{}", name, assignment));
    }
    if (written_ != nullptr) (*written_)[key.name()] = join(kept);
  }

  void refuse(Place place, std::string_view subject, const Error& error) {
    findings_.mistake(place, fmt::format("{}: {}", subject, error.message));
    sound_ = false;
  }

  Keys<Target> keys_;
  Target& target_;
  Findings& findings_;
  Written* written_;
  bool sound_ = true;
};

}  // namespace allot::config
