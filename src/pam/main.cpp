// `pam_allot_adopt.so`: admits a login only where its user has a running job, and makes it part of that job.

#include <sched.h>
#include <security/pam_ext.h>
#include <security/pam_modules.h>
#include <security/pam_modutil.h>
#include <syslog.h>

#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "pam/options.h"
#include "pam/visit.h"

namespace allot::pam {
namespace {

constexpr const char* kChosenStep = "pam_allot_adopt.step";  // So that account and session choose one job.

class Login {
 public:
  Login(pam_handle_t* handle, int flags, Options options)
      : handle_(handle), is_silent_((flags & PAM_SILENT) != 0), options_(std::move(options)) {}

  int enter() {
    if (!is_our_service()) return PAM_IGNORE;
    const passwd* const user = find_user();
    if (user != nullptr && user->pw_uid == 0) return PAM_SUCCESS;
    if (!options_.mistake.empty()) {
      return act(Action::deny, "it is set up wrongly on this node", "unknown option " + options_.mistake);
    }
    if (user == nullptr) return PAM_USER_UNKNOWN;

    const auto doors = find_doors(options_.spool, user->pw_uid, chosen_step());
    if (!doors) return act(options_.generic_failure, "this node's jobs cannot be found", doors.error());
    if (doors->size() > 1 && options_.several_jobs != Action::newest) {
      return act(options_.several_jobs, "you have several jobs on this node", "it has several jobs");
    }
    for (const OpenDoor& door : *doors) {
      const auto adopted = adopt(door);
      if (!adopted) {
        const std::string job = "job " + std::to_string(door.name.job);
        return act(options_.adopt_failure, "you cannot be added to " + job, job + ": " + adopted.error());
      }
      if (*adopted) return PAM_SUCCESS;
    }
    return act(options_.no_jobs, "you have no active jobs on this node", "it has no job");
  }

  int leave() {
    const std::string step = chosen_step();
    const passwd* const user = step.empty() ? nullptr : find_user();
    if (user == nullptr) return PAM_SUCCESS;
    const auto doors = find_doors(options_.spool, user->pw_uid, step);
    if (doors && !doors->empty()) std::ignore = ask(doors->front(), kLeave);
    return PAM_SUCCESS;
  }

 private:
  const char* item(int kind) const {
    const void* text = nullptr;
    return pam_get_item(handle_, kind, &text) == PAM_SUCCESS && text != nullptr
               ? static_cast<const char*>(text)
               : "";
  }

  bool is_our_service() const { return options_.service == "*" || options_.service == item(PAM_SERVICE); }

  const passwd* find_user() const { return pam_modutil_getpwnam(handle_, item(PAM_USER)); }

  std::string chosen_step() const {
    const void* step = nullptr;
    const bool has_one = pam_get_data(handle_, kChosenStep, &step) == PAM_SUCCESS && step != nullptr;
    return has_one ? static_cast<const char*>(step) : "";
  }

  void choose_step(const std::string& step) const {
    char* const copy = strdup(step.c_str());
    const auto forget = [](pam_handle_t* /*handle*/, void* text, int /*status*/) { std::free(text); };
    if (pam_set_data(handle_, kChosenStep, copy, forget) != PAM_SUCCESS) std::free(copy);
  }

  // False if the job has just stopped running.
  Tried<bool> adopt(const OpenDoor& door) const {
    const auto answer = ask(door, kAdopt);
    if (!answer) return tl::unexpected(answer.error());
    if (!answer->job_runs) return false;
    if (answer->mounts && options_.joins_namespace && setns(answer->mounts.get(), CLONE_NEWNS) != 0) {
      return tl::unexpected(std::string("cannot enter its private folders: ") + std::strerror(errno));
    }
    for (const std::string& variable : answer->variables) {
      if (pam_putenv(handle_, variable.c_str()) != PAM_SUCCESS)
        return tl::unexpected("cannot set " + variable);
    }
    choose_step(door.name.step);
    if (options_.logs_success) {
      pam_syslog(handle_, LOG_INFO, "a login of %s is part of job %u", item(PAM_USER), door.name.job);
    }
    return true;
  }

  int act(Action action, const std::string& for_user, const std::string& for_log) const {
    const bool denies = action == Action::deny;
    pam_syslog(handle_, LOG_WARNING, "a login of %s is %s: %s", item(PAM_USER),
               denies ? "refused" : "not adopted", for_log.c_str());
    if (!denies) return action == Action::allow ? PAM_SUCCESS : PAM_IGNORE;
    if (!is_silent_) pam_error(handle_, "Access denied by pam_allot_adopt: %s", for_user.c_str());
    return PAM_PERM_DENIED;
  }

  pam_handle_t* handle_;
  bool is_silent_;
  Options options_;
};

int call(int (Login::*work)(), pam_handle_t* handle, int flags, int count, const char** words) noexcept {
  try {
    Login login(handle, flags, parse_options({words, static_cast<std::size_t>(count)}));
    return (login.*work)();
  } catch (...) {  // Only for want of memory.
    return PAM_BUF_ERR;
  }
}

}  // namespace
}  // namespace allot::pam

extern "C" {

int pam_sm_acct_mgmt(pam_handle_t* pamh, int flags, int argc, const char** argv) {
  return allot::pam::call(&allot::pam::Login::enter, pamh, flags, argc, argv);
}

int pam_sm_open_session(pam_handle_t* pamh, int flags, int argc, const char** argv) {
  const int status = allot::pam::call(&allot::pam::Login::enter, pamh, flags, argc, argv);
  return status == PAM_SUCCESS || status == PAM_IGNORE ? status : PAM_SESSION_ERR;
}

int pam_sm_close_session(pam_handle_t* pamh, int flags, int argc, const char** argv) {
  return allot::pam::call(&allot::pam::Login::leave, pamh, flags, argc, argv);
}
}
