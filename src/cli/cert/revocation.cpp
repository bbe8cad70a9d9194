#include "cli/cert/revocation.h"

#include <filesystem>

#include "base/hostlist.h"
#include "base/text.h"
#include "base/timestamp.h"
#include "cert/authority.h"
#include "cli/client.h"
#include "cli/terminal.h"
#include "trust.pb.h"

namespace allot::cli::certificates {
namespace {

Result<> send_change(const pb::RevocationChange& change) {
  pb::Request request;
  request.set_revocation_change(change.SerializeAsString());
  ALLOT_TRY(Client().call(std::move(request)));
  return {};
}

}  // namespace

Result<> revoke(Arguments host_lists) {
  ALLOT_ASSIGN(const auto names, expand_hostlist(join(host_lists)));
  if (names.empty()) return fail("the host list is empty");
  pb::RevocationChange change;
  change.mutable_revoke()->Add(names.begin(), names.end());
  return send_change(change);
}

Result<> readmit(Arguments paths, bool is_forced) {
  pb::RevocationChange change;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const bool is_folder = std::filesystem::is_directory(path, ignored);
    ALLOT_ASSIGN(const auto certificate, net::Certificate::read(is_folder ? path + "/cert.pem" : path));
    const Result<model::Peer> holder = certificate.holder();
    if (!holder) return fail("{}: {}", path, holder.error().message);
    if (holder->role == model::CertificateRole::controller)
      return fail("{} is a controller's, and only agents are revoked", path);
    pb::RevocationChange::Readmission& wish = *change.add_readmit();
    wish.set_name(holder->name);
    wish.set_key(certificate.key_id());
    if (!is_forced) wish.set_made_ms(to_ms(certificate.begins() + cert::kBackdating));
  }
  return send_change(change);
}

Result<> list_revoked() {
  pb::Request request;
  request.set_revocation_query(pb::RevocationQuery().SerializeAsString());
  ALLOT_ASSIGN(const pb::Reply reply, Client().call(std::move(request)));
  pb::Revocations list;
  if (!list.ParseFromString(reply.revocations())) return fail("the controller's answer cannot be read");
  constexpr std::string_view kRow = "{:<20} {:<19} {:<10} {:<19} {}\n";
  print(fmt::format(kRow, "NAME", "REVOKED", "BY_UID", "READMITTED", "KEY"));
  for (const pb::Revocation& entry : list.entries()) {
    const bool is_back = entry.has_admitted_key();
    print(fmt::format(kRow, printable(entry.name()), format_iso_timestamp(from_ms(entry.revoked_ms())),
                      entry.revoked_by(),
                      is_back ? format_iso_timestamp(from_ms(entry.readmitted_ms())) : "-",
                      is_back ? printable(entry.admitted_key().substr(0, 16)) : "-"));
  }
  return {};
}

}  // namespace allot::cli::certificates
