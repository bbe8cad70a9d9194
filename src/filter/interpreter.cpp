#include "filter/interpreter.h"

#include <cstdlib>
#include <lua.hpp>

#include "base/limits.h"
#include "base/text.h"
#include "filter/prelude.h"
#include "filter/records.h"
#include "filter/spellings.h"

namespace allot::filter {
namespace {

constexpr const char* kEntryKey = "allot.entry";
constexpr std::string_view kPlacePrefix = "job_submit.lua:";

// Lua skips these only in a file that it reads itself. The first line's end stays, so that numbers hold.
std::string_view without_preamble(std::string_view text) {
  text = without_byte_order_mark(text);
  if (text.starts_with('#')) text.remove_prefix(std::min(text.find('\n'), text.size()));
  return text;
}

void load_chunk(lua_State* lua, std::string_view text, const char* name) {
  if (luaL_loadbufferx(lua, text.data(), text.size(), name, "t") != LUA_OK) lua_error(lua);
}

// Lua's own messages begin with the place, under a path that it may have cut short.
std::string with_place(std::string_view message, std::uint32_t line) {
  message = message.substr(0, limits::kTextBytes);
  const std::size_t place = message.find(kPlacePrefix);
  if (place < LUA_IDSIZE && place < message.find(':')) return std::string(message.substr(place));
  return fmt::format("{}{} {}", kPlacePrefix, line == 0 ? "" : fmt::format("{}:", line), message);
}

int run_work(lua_State* lua) {
  (*static_cast<std::function<void()>*>(lua_touserdata(lua, 1)))();
  return 0;
}

}  // namespace

Interpreter::Interpreter(const std::string& path, std::size_t memory_bytes, std::atomic<std::uint32_t>& line)
    : chunk_name_("@" + path), memory_limit_(memory_bytes), line_(line), lua_(lua_newstate(allocate, this)) {
  ALLOT_ASSERT(lua_ != nullptr);
  lua_sethook(lua_, note_line, LUA_MASKLINE, 0);
}

Interpreter::~Interpreter() { lua_close(lua_); }

Interpreter& Interpreter::of(lua_State* lua) {
  void* self = nullptr;
  lua_getallocf(lua, &self);
  return *static_cast<Interpreter*>(self);
}

void* Interpreter::allocate(void* self, void* block, std::size_t old_size, std::size_t new_size) {
  Interpreter& interpreter = *static_cast<Interpreter*>(self);
  const std::size_t others = interpreter.memory_used_ - (block == nullptr ? 0 : old_size);
  if (new_size == 0) {
    std::free(block);
    interpreter.memory_used_ = others;
    return nullptr;
  }
  void* const moved = new_size > interpreter.memory_limit_ - others ? nullptr : std::realloc(block, new_size);
  if (moved != nullptr) interpreter.memory_used_ = others + new_size;
  return moved;
}

void Interpreter::note_line(lua_State* lua, lua_Debug* frame) {
  Interpreter& self = of(lua);
  lua_getinfo(lua, "S", frame);
  if (self.chunk_name_ == frame->source) self.line_.store(frame->currentline, std::memory_order_relaxed);
}

// The last line to begin may be in a function that has returned since, so the stack is asked.
int Interpreter::locate_error(lua_State* lua) {
  lua_Debug frame;
  for (int level = 0; lua_getstack(lua, level, &frame) != 0; ++level) {
    lua_getinfo(lua, "Sl", &frame);
    if (of(lua).chunk_name_ != frame.source) continue;
    of(lua).line_ = frame.currentline;
    break;
  }
  luaL_tolstring(lua, 1, nullptr);
  return 1;
}

Result<> Interpreter::run_protected(Session& session, std::function<void()> work) {
  session_ = &session;
  line_ = 0;
  lua_settop(lua_, 0);
  lua_pushcfunction(lua_, locate_error);
  lua_pushcfunction(lua_, run_work);
  lua_pushlightuserdata(lua_, &work);
  const int status = lua_pcall(lua_, 1, 0, 1);
  session_ = nullptr;
  if (status == LUA_OK) return {};
  const char* const message = lua_type(lua_, -1) == LUA_TSTRING ? lua_tostring(lua_, -1) : "unknown error";
  if (status != LUA_ERRMEM) return fail("{}", with_place(message, line_));
  has_run_out_ = true;
  const auto cause = fmt::format("it needs more than {} MiB (JobSubmitMemory)", memory_limit_ / limits::kMiB);
  return fail("{}", with_place(cause, line_));
}

Result<> Interpreter::load(std::string_view text, Session& session) {
  bool has_function = false;
  ALLOT_TRY(run_protected(session, [&] {
    luaL_openlibs(lua_);
    load_chunk(lua_, kPrelude, "=slurm");
    push_host(lua_, &session_);
    push_record(lua_, constants());
    lua_call(lua_, 2, 1);
    lua_setfield(lua_, LUA_REGISTRYINDEX, kEntryKey);
    load_chunk(lua_, without_preamble(text), chunk_name_.c_str());
    lua_call(lua_, 0, 0);
    has_function = lua_getglobal(lua_, "slurm_job_submit") == LUA_TFUNCTION;
  }));
  if (!has_function) return fail("{}", with_place("it defines no function slurm_job_submit", 0));
  return {};
}

Result<std::int64_t> Interpreter::call(Session& session) {
  std::int64_t code = 0;
  ALLOT_TRY(run_protected(session, [&] {
    const pb::FilterCall::Subject& subject = session.draft->subject;
    lua_getfield(lua_, LUA_REGISTRYINDEX, kEntryKey);
    lua_pushinteger(lua_, session.call.uid());
    subject.has_job() ? push_record(lua_, record_of(subject.job(), subject.submission())) : lua_pushnil(lua_);
    lua_call(lua_, 2, 1);
    int is_code = 0;
    code = lua_tointegerx(lua_, -1, &is_code);
    if (is_code == 0 && !lua_isnil(lua_, -1))
      luaL_error(lua_, "it returns a %s, and not slurm.SUCCESS or an error's code", luaL_typename(lua_, -1));
  }));
  return code;
}

}  // namespace allot::filter
