#pragma once

#include <span>
#include <string>

namespace allot::pam {

enum class Action { deny, ignore, allow, newest };

// The words after the module's name in a PAM file. docs/hooks.md lists them.
struct Options {
  Action no_jobs = Action::deny;
  Action several_jobs = Action::newest;
  Action adopt_failure = Action::deny;
  Action generic_failure = Action::deny;
  bool joins_namespace = true;
  bool logs_success = true;
  std::string service = "sshd";
  std::string spool = "/var/spool/allot/agent";

  std::string mistake;  // The first word that means nothing here.
};

Options parse_options(std::span<const char* const> words);

}  // namespace allot::pam
