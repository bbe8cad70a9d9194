#include "cli/slurm/sacctmgr/language/dump_reader.h"

#include <algorithm>

#include "base/text.h"
#include "model/accounts/keys.h"
#include "model/accounts/registry.h"

namespace allot::cli::sacctmgr {
namespace {

using DumpEdit = pb::RegistryChange::Edit;

void add_setting(google::protobuf::RepeatedPtrField<pb::Setting>& list, std::string_view key,
                 std::string_view value) {
  pb::Setting& setting = *list.Add();
  setting.set_key(std::string(key));
  setting.set_value(std::string(value));
}

// An apostrophe, as in O'Neil, would otherwise swallow all up to the next one.
bool may_open_quote(std::string_view before) {
  before = trim(before);
  return before.empty() || std::string_view(":=,'\"").find(before.back()) != std::string_view::npos;
}

// Cuts at colons and ends at `#`, outside quotes, and takes the quotes away.
Result<std::vector<std::string>> split_fields(std::string_view text) {
  std::vector<std::string> fields(1);
  char quote = 0;
  for (const char& each : text) {
    if (quote == 0 ? each == '\'' || each == '"' : each == quote) {
      if (quote == 0 && !may_open_quote({text.data(), &each}))
        return fail("a value with a {} in it must stand between quotes of the other kind", each);
      quote = quote == 0 ? each : '\0';
    } else if (quote == 0 && each == '#') {
      break;
    } else if (quote == 0 && each == ':') {
      fields.emplace_back();
    } else {
      fields.back() += each;
    }
  }
  if (quote != 0) return fail("a {} is not closed", quote);
  return fields;
}

// A word processor's would otherwise become part of a name.
bool starts_with_curly_quote(std::string_view text) {
  return std::ranges::any_of(std::array{"\u2018", "\u2019", "\u201C", "\u201D"},
                             [&](const char* quote) { return text.starts_with(quote); });
}

std::optional<model::Key> meaning_in(pb::Entity entity, const pb::Setting& setting) {
  const auto clause = model::read_clause(entity, model::KeyUse::add, setting);
  return clause ? std::optional(clause->meaning) : std::nullopt;
}

bool is_coordinator_key(std::string_view key) { return model::spells("Coo.rdinators", key); }

struct DumpOption {
  pb::Setting setting;
  std::optional<model::Key> meaning;
};

// Times and typed resources hold colons of their own: `MaxWall=1:30:00`, `GrpTRES=gres/gpu:a100=4`.
Result<std::vector<DumpOption>> read_dump_options(pb::Entity entity, std::span<const std::string> fields) {
  std::vector<DumpOption> options;
  for (const std::string_view field : fields) {
    if (trim(field).empty()) continue;
    const std::size_t equals = field.find('=');
    DumpOption option;
    option.setting.set_key(std::string(trim(field.substr(0, equals))));
    if (equals != std::string_view::npos) {
      option.setting.set_value(std::string(trim(field.substr(equals + 1))));
      option.meaning = meaning_in(entity, option.setting);
    }
    const bool follows_time = !options.empty() && (options.back().meaning == model::Key::limit ||
                                                   options.back().meaning == model::Key::preempt_exempt_time);
    if (follows_time && !option.meaning && !is_coordinator_key(option.setting.key())) {
      options.back().setting.mutable_value()->append(":").append(trim(field));
      continue;
    }
    if (equals == std::string_view::npos) return fail("`{}` should be Key=Value", trim(field));
    if (starts_with_curly_quote(option.setting.value())) return fail("quotes must be straight: ' or \"");
    options.push_back(std::move(option));
  }
  return options;
}

// A line may name a QOS or an account that a later one defines, so such settings become edits of their own,
// which are made after the others.
class DumpReader {
 public:
  explicit DumpReader(const LoadOptions& options) : options_(options), cluster_(options.cluster) {}

  Result<> read(std::string_view line, std::uint32_t number) {
    line = trim(line);
    if (line.empty() || line[0] == '#') return {};
    line_ = number;
    const std::size_t dash = line.find('-');
    const std::string_view title = trim(line.substr(0, dash));
    if (dash == std::string_view::npos ||
        !model::spells("QOS|Cluster|Machine|Parent|Account|Project|User", title))
      return fail("a line must start with QOS, Cluster, Parent, Account or User, and then ` - NAME`");
    ALLOT_ASSIGN(const auto fields, split_fields(line.substr(dash + 1)));
    const std::string name(trim(fields[0]));
    const auto rest = std::span(fields).subspan(1);
    if (name.empty()) return fail("a name must follow `{} -`", title);
    if (starts_with_curly_quote(name)) return fail("quotes must be straight: ' or \"");
    if (equals_any_case(title, "QOS")) return read_qos(name, rest);
    if (model::spells("Cluster|Machine", title)) return read_cluster(name, rest);
    if (cluster_.empty()) return fail("a Cluster line must come first");
    if (equals_any_case(title, "Parent")) return read_parent(name, rest);
    return equals_any_case(title, "User") ? read_user(name, rest) : read_account(name, rest);
  }

  Result<pb::RegistryChange> finish() && {
    if (cluster_.empty() && (qos_.empty() || !options_.clean.empty()))
      return fail("there is no Cluster line");
    if (qos_.empty() && tree_.empty()) return fail("there is nothing to load");
    line_ = 0;
    std::vector<DumpEdit> first;
    if (!options_.clean.empty()) begin(first, DumpEdit::CLEAR, pb::ENTITY_CLUSTER, cluster_);
    for (const pb::Entity entity : options_.clean) {
      if (entity != pb::ENTITY_CLUSTER) begin(first, DumpEdit::CLEAR, entity, {});
    }
    if (!has_cluster_line_ && !cluster_.empty())
      begin(preemption_, DumpEdit::DECLARE, pb::ENTITY_CLUSTER, cluster_);
    pb::RegistryChange change;
    for (auto* stage : {&first, &qos_, &preemption_, &tree_, &roles_}) {
      for (DumpEdit& edit : *stage) *change.add_edits() = std::move(edit);
    }
    return change;
  }

 private:
  using Fields = std::span<const std::string>;

  DumpEdit& begin(std::vector<DumpEdit>& stage, DumpEdit::Verb verb, pb::Entity entity,
                  const std::string& name) const {
    DumpEdit& edit = stage.emplace_back();
    edit.set_verb(verb);
    edit.set_entity(entity);
    if (line_ > 0) edit.set_line(line_);
    if (!name.empty())
      add_setting(verb == DumpEdit::DECLARE ? *edit.mutable_set() : *edit.mutable_where(), "Name", name);
    return edit;
  }

  static Result<> declare(DumpEdit& edit, Fields fields) {
    ALLOT_ASSIGN(auto options, read_dump_options(edit.entity(), fields));
    for (DumpOption& option : options) *edit.add_set() = std::move(option.setting);
    return {};
  }

  Result<> read_qos(const std::string& name, Fields fields) {
    DumpEdit& edit = begin(qos_, DumpEdit::DECLARE, pb::ENTITY_QOS, name);
    ALLOT_ASSIGN(auto options, read_dump_options(pb::ENTITY_QOS, fields));
    for (DumpOption& option : options) {
      DumpEdit& target = option.meaning == model::Key::preempt
                             ? begin(preemption_, DumpEdit::MODIFY, pb::ENTITY_QOS, name)
                             : edit;
      *target.add_set() = std::move(option.setting);
    }
    return {};
  }

  Result<> read_cluster(const std::string& name, Fields fields) {
    if (std::exchange(has_cluster_line_, true)) return fail("a file may have only one Cluster line");
    if (!tree_.empty()) return fail("a Cluster line must come first");
    if (cluster_.empty()) cluster_ = name;
    return declare(begin(tree_, DumpEdit::DECLARE, pb::ENTITY_CLUSTER, cluster_), fields);
  }

  Result<> read_parent(const std::string& name, Fields fields) {
    if (std::ranges::any_of(fields, [](const std::string& field) { return !trim(field).empty(); }))
      return fail("a Parent line takes no options");
    parent_ = name;
    return {};
  }

  Result<> read_account(const std::string& name, Fields fields) {
    DumpEdit& edit = begin(tree_, DumpEdit::DECLARE, pb::ENTITY_ACCOUNT, name);
    add_setting(*edit.mutable_set(), "Cluster", cluster_);
    add_setting(*edit.mutable_set(), "Parent", parent_);
    return declare(edit, fields);
  }

  Result<> read_user(const std::string& name, Fields fields) {
    DumpEdit& edit = begin(tree_, DumpEdit::DECLARE, pb::ENTITY_USER, name);
    add_setting(*edit.mutable_set(), "Cluster", cluster_);
    add_setting(*edit.mutable_set(), "Account", parent_);
    ALLOT_ASSIGN(auto options, read_dump_options(pb::ENTITY_USER, fields));
    for (DumpOption& option : options) {
      if (option.meaning == model::Key::default_account || option.meaning == model::Key::default_wckey ||
          is_coordinator_key(option.setting.key())) {
        defer(name, std::move(option));
      } else {
        *edit.add_set() = std::move(option.setting);
      }
    }
    return {};
  }

  // Each of a user's lines repeats these.
  void defer(const std::string& user, DumpOption option) {
    const std::string& value = option.setting.value();
    if (value.empty() || !deferred_.emplace(user, option.meaning, value).second) return;
    if (!option.meaning)
      return add_setting(*begin(roles_, DumpEdit::DECLARE, pb::ENTITY_COORDINATOR, user).mutable_set(),
                         "Account", value);
    DumpEdit& edit = begin(roles_, DumpEdit::MODIFY, pb::ENTITY_USER, user);
    add_setting(*edit.mutable_where(), "Cluster", cluster_);
    *edit.add_set() = std::move(option.setting);
  }

  const LoadOptions& options_;
  std::string cluster_;
  bool has_cluster_line_ = false;
  std::string parent_{model::kRootAccount};
  std::uint32_t line_ = 0;
  std::vector<DumpEdit> qos_;
  std::vector<DumpEdit> preemption_;
  std::vector<DumpEdit> tree_;
  std::vector<DumpEdit> roles_;
  std::set<std::tuple<std::string, std::optional<model::Key>, std::string>> deferred_;
};

}  // namespace

Result<pb::RegistryChange> read_dump(std::string_view text, const LoadOptions& options) {
  if (text.find('\0') != std::string_view::npos) return fail("it is not UTF-8 text");
  text = without_byte_order_mark(text);
  const char line_end = text.find('\n') == std::string_view::npos ? '\r' : '\n';
  DumpReader reader(options);
  std::uint32_t number = 0;
  for (const std::string_view line : split(text, line_end)) {
    if (const Result<> read = reader.read(line, ++number); !read)
      return fail("line {}: {}", number, read.error().message);
  }
  return std::move(reader).finish();
}

}  // namespace allot::cli::sacctmgr
