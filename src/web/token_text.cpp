#include "web/token_text.h"

#include <array>

#include <absl/strings/escaping.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include "web/json.h"

namespace allot::web {

Result<std::string> new_secret() {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> bytes{};
  if (RAND_priv_bytes(bytes.data(), bytes.size()) != 1) return fail("there is no randomness for a token");
  return absl::WebSafeBase64Escape(std::string(bytes.begin(), bytes.end()));
}

std::string digest_of(std::string_view secret) {
  std::array<unsigned char, SHA256_DIGEST_LENGTH> digest{};
  SHA256(reinterpret_cast<const unsigned char*>(secret.data()), secret.size(), digest.data());
  return {digest.begin(), digest.end()};
}

std::string token_text(const pb::Token& token, std::string_view secret) {
  if (token.kind() == pb::Token::LINK) return std::string(secret);
  // Slurm's clients expect an expiry, and this is the one that it gives for never.
  const Json claims{{"exp", token.has_expires_ms() ? token.expires_ms() / 1000 : INT32_MAX},
                    {"iat", token.issued_ms() / 1000},
                    {"sun", token.user()},
                    {"jti", std::to_string(token.id())}};
  return fmt::format("{}.{}.{}", absl::WebSafeBase64Escape(R"({"alg":"HS256","typ":"JWT"})"),
                     absl::WebSafeBase64Escape(json_text(claims)), secret);
}

std::string_view secret_in(std::string_view text) { return text.substr(text.rfind('.') + 1); }

}  // namespace allot::web
