#pragma once

#include <deque>
#include <functional>
#include <string>
#include <vector>

#include "base/file.h"
#include "pam/door.h"
#include "step/poller.h"
#include "step/process_table.h"
#include "step/spool.h"

namespace allot::step {

// The extern step's side of pam/door.h. It is open for as long as it exists.
class LoginDoor {
 public:
  struct Welcome {
    std::vector<std::string> variables;
    Fd mounts;
  };
  struct Handlers {
    std::function<Result<Welcome>(const Process& login)> adopt;
    std::function<void()> leave;
  };

  LoginDoor(const Spool& spool, const pam::DoorName& name, Handlers handlers);
  LoginDoor(const LoginDoor&) = delete;
  LoginDoor& operator=(const LoginDoor&) = delete;
  ~LoginDoor();

  Result<> open();
  void watch(Poller& poller);

 private:
  std::string folder_path() const;
  void remove_dead_doors() const;
  void let_in();
  void hear(int visitor);
  Result<Welcome> serve(int visitor, char request) const;

  const Spool& spool_;
  std::string name_;
  Fd folder_;
  Handlers handlers_;
  Fd listener_;
  std::deque<Fd> visitors_;
};

}  // namespace allot::step
