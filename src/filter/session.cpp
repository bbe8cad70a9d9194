#include "filter/session.h"

#include <algorithm>
#include <lua.hpp>
#include <map>

#include "base/limits.h"
#include "base/log.h"
#include "base/time.h"
#include "filter/field_kinds.h"
#include "filter/records.h"

namespace allot::filter {
namespace {

constexpr std::size_t kMostNoteBytes = 65'536;
constexpr std::size_t kMostLoggedBytes = 4096;

// Each returns how many values it has pushed.
using Native = Result<int> (*)(lua_State*, Session&);

void push(lua_State* lua, Nil /*value*/) { lua_pushnil(lua); }
void push(lua_State* lua, bool value) { lua_pushboolean(lua, value ? 1 : 0); }
void push(lua_State* lua, std::int64_t value) { lua_pushinteger(lua, value); }
void push(lua_State* lua, double value) { lua_pushnumber(lua, value); }
void push(lua_State* lua, std::string_view value) { lua_pushlstring(lua, value.data(), value.size()); }

void push(lua_State* lua, const Words& words) {
  lua_newtable(lua);
  for (lua_Integer index = 0; const std::string& word : words) {
    push(lua, std::string_view(word));
    lua_rawseti(lua, -2, index++);
  }
}

int give(lua_State* lua, const Value& value) {
  std::visit([&](const auto& each) { push(lua, each); }, value);
  return 1;
}

void append_record(lua_State* lua, const Record& record) {
  push_record(lua, record);
  lua_rawseti(lua, -2, static_cast<lua_Integer>(lua_rawlen(lua, -2)) + 1);
}

std::string_view text_at(lua_State* lua, int index) {
  std::size_t size = 0;
  const char* text = luaL_tolstring(lua, index, &size);
  return {text, size};
}

// What no field takes, such as a table, arrives as an empty list.
Value value_at(lua_State* lua, int index) {
  if (lua_isnoneornil(lua, index)) return {};
  if (lua_isboolean(lua, index)) return lua_toboolean(lua, index) != 0;
  if (lua_type(lua, index) == LUA_TSTRING) return std::string(text_at(lua, index));
  if (lua_type(lua, index) != LUA_TNUMBER) return Words{};
  int is_whole = 0;
  const std::int64_t whole = lua_tointegerx(lua, index, &is_whole);
  return is_whole != 0 ? Value{whole} : Value{lua_tonumber(lua, index)};
}

Result<Draft*> draft_of(const Session& session) {
  if (session.draft == nullptr)
    return fail("there is no job_desc outside slurm_job_submit and slurm_job_modify");
  return session.draft;
}

Result<int> read_one(lua_State* lua, Session& session) {
  ALLOT_ASSIGN(const Draft* draft, draft_of(session));
  return give(lua, read_field(*draft, text_at(lua, 1)));
}

Result<int> read_every(lua_State* lua, Session& session) {
  ALLOT_ASSIGN(const Draft* draft, draft_of(session));
  const Words names = field_names();
  Record record;
  for (const std::string& name : names) record.emplace_back(name, read_field(*draft, name));
  push_record(lua, record);
  return 1;
}

Result<int> write_one(lua_State* lua, Session& session) {
  ALLOT_ASSIGN(Draft* const draft, draft_of(session));
  const Value value = value_at(lua, 2);
  ALLOT_TRY(write_field(*draft, text_at(lua, 1), value));
  return 0;
}

Result<int> variables(lua_State* lua, Session& session) {
  ALLOT_ASSIGN(const Draft* draft, draft_of(session));
  Record record;
  if (draft->submit != nullptr) {
    for (const std::string_view entry : split(draft->submit->environment(), '\0')) {
      const std::size_t sign = entry.find('=');
      if (sign != entry.npos) record.emplace_back(entry.substr(0, sign), std::string(entry.substr(sign + 1)));
    }
  }
  push_record(lua, record);
  return 1;
}

// Gives back the text that the variable now has. As in Slurm, only a new batch job has any.
Result<int> set_variable(lua_State* lua, Session& session) {
  ALLOT_ASSIGN(const Draft* draft, draft_of(session));
  const auto value = as_text(value_at(lua, 2));
  const std::string name(text_at(lua, 1));
  if (name.empty() || name.find_first_of(std::string_view("=\0", 2)) != std::string::npos)
    return fail("job_desc.environment: a name cannot be empty, or have = or NUL in it");
  if (!value) return fail("job_desc.environment.{:.60}: {}", name, value.error().message);
  if (draft->submit == nullptr || draft->submit->script().empty()) {
    log::warning("job_submit.lua: {:.60} is not set: only a new batch job has an environment", name);
    return 0;
  }
  std::string changed;
  const std::string start = name + '=';
  for (const std::string_view entry : split(draft->submit->environment(), '\0')) {
    if (!entry.empty() && !entry.starts_with(start)) changed.append(entry).push_back('\0');
  }
  if (*value) changed.append(start).append(**value).push_back('\0');
  if (changed.size() > limits::kEnvironmentBytes)
    return fail("job_desc.environment is limited to {} bytes", limits::kEnvironmentBytes);
  draft->submit->set_environment(std::move(changed));
  session.is_environment_changed = true;
  return *value ? give(lua, **value) : 0;
}

Result<int> tell(lua_State* lua, Session& session) {
  const std::string_view text = text_at(lua, 1);
  session.note_bytes += text.size() + 1;
  if (session.note_bytes > kMostNoteBytes)
    return fail("messages to a user are limited to {} bytes", kMostNoteBytes);
  session.notes.emplace_back(text);
  return 0;
}

// The text may be a user's, and must not forge a line.
Result<int> write_to_log(lua_State* lua, Session& /*session*/) {
  const lua_Integer level = luaL_checkinteger(lua, 1);
  std::string text(text_at(lua, 2).substr(0, kMostLoggedBytes));
  std::ranges::replace_if(text, [](unsigned char byte) { return byte < ' ' || byte == 0x7F; }, ' ');
  using enum log::Level;
  log::write(level < 0 ? error : level == 0 ? info : debug, "job_submit.lua: " + text);
  return 0;
}

Result<int> minutes(lua_State* lua, Session& /*session*/) {
  const std::optional<std::uint32_t> limit = parse_time_limit(text_at(lua, 1));
  return give(lua, limit ? number(*limit) : number(kNoValue));
}

Result<int> qos_priority(lua_State* lua, Session& session) {
  const std::string name = to_lower(text_at(lua, 1));
  const auto found = std::ranges::find(session.call.qos(), name, &pb::FilterCall::QosPriority::name);
  return found == session.call.qos().end() ? 0 : give(lua, number(found->priority()));
}

Result<int> cluster(lua_State* lua, Session& session) { return give(lua, session.call.cluster()); }

Result<int> partitions(lua_State* lua, Session& session) {
  lua_newtable(lua);
  for (const auto& view : session.call.partitions()) append_record(lua, record_of(view));
  return 1;
}

Result<int> reservations(lua_State* lua, Session& session) {
  pb::Request request;
  request.mutable_cluster_query()->set_with_reservations(true);
  ALLOT_ASSIGN(const pb::Reply reply, session.ask(request));
  lua_newtable(lua);
  for (const pb::Reservation& each : reply.cluster_view().reservations()) append_record(lua, record_of(each));
  return 1;
}

// A list of records, and the next cursor if there is one.
Result<int> push_page(lua_State* lua, const Session& session, pb::JobQuery query) {
  query.set_with_hidden(true);
  query.set_with_invocation(true);
  pb::Request request;
  *request.mutable_job_query() = std::move(query);
  ALLOT_ASSIGN(const pb::Reply reply, session.ask(request));
  const pb::JobPage& page = reply.job_page();
  std::map<std::uint64_t, const pb::Submission*> submissions;
  for (const pb::Submission& each : page.submissions()) submissions[each.key()] = &each;
  lua_newtable(lua);
  for (const pb::JobRecord& job : page.jobs())
    append_record(lua, record_of(job, *submissions.at(job.submission_key())));
  return 1 + (page.has_cursor() ? give(lua, number(page.cursor())) : 0);
}

Result<int> page_of_jobs(lua_State* lua, Session& session) {
  pb::JobQuery query;
  query.set_cursor(luaL_checkinteger(lua, 1));
  return push_page(lua, session, std::move(query));
}

Result<int> one_job(lua_State* lua, Session& session) {
  pb::JobQuery query;
  query.mutable_filter()->add_jobs()->set_id(static_cast<std::uint32_t>(luaL_checkinteger(lua, 1)));
  return push_page(lua, session, std::move(query));
}

template <Native kNative>
int enter(lua_State* lua) {
  Session* session = *static_cast<Session**>(lua_touserdata(lua, lua_upvalueindex(1)));
  const Result<int> pushed =
      session != nullptr ? kNative(lua, *session) : fail("no request is being ruled on");
  if (pushed) return *pushed;
  push(lua, std::string_view(pushed.error().message));
  return lua_error(lua);
}

constexpr luaL_Reg kHost[] = {
    {"read", enter<read_one>},
    {"read_all", enter<read_every>},
    {"write", enter<write_one>},
    {"variables", enter<variables>},
    {"set_variable", enter<set_variable>},
    {"tell", enter<tell>},
    {"log", enter<write_to_log>},
    {"minutes", enter<minutes>},
    {"qos_priority", enter<qos_priority>},
    {"cluster", enter<cluster>},
    {"partitions", enter<partitions>},
    {"reservations", enter<reservations>},
    {"jobs", enter<page_of_jobs>},
    {"job", enter<one_job>},
    {nullptr, nullptr},
};

}  // namespace

void push_host(lua_State* lua, Session** current) {
  lua_newtable(lua);
  lua_pushlightuserdata(lua, static_cast<void*>(current));
  luaL_setfuncs(lua, kHost, 1);
}

void push_record(lua_State* lua, const Record& record) {
  lua_createtable(lua, 0, static_cast<int>(record.size()));
  for (const auto& [name, value] : record) {
    push(lua, name);
    give(lua, value);
    lua_rawset(lua, -3);
  }
}

}  // namespace allot::filter
