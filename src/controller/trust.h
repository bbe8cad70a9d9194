#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "controller/agent_link.h"
#include "core/core.h"
#include "net/log_ration.h"
#include "net/renewal.h"

namespace allot::controller {

// Says which agents' certificates are revoked, and renews the others and the controller's own. It can renew
// only while the authority's ca-key.pem lies in `tls_dir`, which is looked for each time.
class Trust {
 public:
  // `core` gives null while the state is being read, and the last list that was seen then stands.
  Trust(net::EventLoop& loop, std::shared_ptr<net::TlsIdentity> identity, std::string tls_dir,
        std::function<const core::Core*()> core);

  // Counts a new link among those of its name, or logs that there are too many. An admin may have any number.
  bool seat(AgentLink& link);

  Result<> check(AgentLink& link);  // Fails if it is to be shut out.
  std::string news();               // For ControllerMessage.trust: all revocations.

  void answer_renewal(AgentLink& link);
  void warn_if_due(AgentLink& link);  // For an agent that is too old to ask.

 private:
  const pb::Revocations* revocations();
  Result<net::Certificate> sign_anew(const net::Certificate& old) const;
  Result<std::string> renew(AgentLink& link);

  std::string tls_dir_;
  std::function<const core::Core*()> core_;
  std::shared_ptr<const pb::Revocations> revocations_;
  std::map<std::string, std::weak_ptr<const bool>> seats_;
  net::LogRation crowds_;
  net::LogRation renewals_;
  net::Renewal own_renewal_;
};

}  // namespace allot::controller
