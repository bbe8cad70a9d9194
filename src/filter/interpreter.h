#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "filter/session.h"

struct lua_Debug;

namespace allot::filter {

// One Lua state with one version of the script in it. It bounds the script's memory, and not its time.
// An error begins `job_submit.lua:LINE:`.
class Interpreter {
 public:
  // `line` is kept at the line of the script that runs, for another thread to read.
  Interpreter(const std::string& path, std::size_t memory_bytes, std::atomic<std::uint32_t>& line);
  Interpreter(const Interpreter&) = delete;
  Interpreter& operator=(const Interpreter&) = delete;
  ~Interpreter();

  Result<> load(std::string_view text, Session& session);

  // Runs slurm_job_submit or slurm_job_modify on the session's draft, and gives what that returns.
  Result<std::int64_t> call(Session& session);

  // What the script keeps between requests may be the cause, so it is best loaded anew.
  bool has_run_out_of_memory() const { return has_run_out_; }

 private:
  static Interpreter& of(lua_State* lua);
  static void* allocate(void* self, void* block, std::size_t old_size, std::size_t new_size);
  static void note_line(lua_State* lua, lua_Debug* frame);
  static int locate_error(lua_State* lua);

  Result<> run_protected(Session& session, std::function<void()> work);

  std::string chunk_name_;
  std::size_t memory_limit_;
  std::size_t memory_used_ = 0;
  bool has_run_out_ = false;
  std::atomic<std::uint32_t>& line_;
  Session* session_ = nullptr;
  lua_State* lua_;
};

}  // namespace allot::filter
