#include "cli/local/port.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <random>

#include "base/file.h"
#include "base/limits.h"
#include "base/text.h"

namespace allot::cli::local {
namespace {

struct PortRange {
  std::uint16_t first;
  std::uint16_t last;
};

PortRange ephemeral_ports() {
  constexpr PortRange kUsual{32768, 60999};
  const std::string text =
      read_file("/proc/sys/net/ipv4/ip_local_port_range", limits::kTextBytes).value_or("");
  const auto ends = split(trim(text), '\t');
  return {parse_number<std::uint16_t>(ends.front()).value_or(kUsual.first),
          parse_number<std::uint16_t>(ends.back()).value_or(kUsual.last)};
}

}  // namespace

bool is_port_free(std::uint16_t port) {
  const Fd probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  return bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0;
}

Result<std::uint16_t> choose_port() {
  constexpr int kTries = 2000;
  const PortRange ephemeral = ephemeral_ports();
  std::random_device entropy;
  std::uniform_int_distribution<std::uint16_t> any_port(10'000, UINT16_MAX);
  for (int tries = 0; tries < kTries; ++tries) {
    const std::uint16_t port = any_port(entropy);
    const bool choosy = tries < kTries / 2;  // The range may cover every port.
    if (choosy && port >= ephemeral.first && port <= ephemeral.last) continue;
    if (is_port_free(port)) return port;
  }
  return fail_errno("cannot find a free port on 127.0.0.1");
}

}  // namespace allot::cli::local
