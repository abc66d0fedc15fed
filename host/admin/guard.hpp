// Who may ask what. docs/inspector.md gives the rules and their reasons.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>

#include <throng/address.hpp>

#include "host/admin/http_server.hpp"

namespace throng::host::admin {

enum class Access : std::uint8_t {
  page,    ///< The same in every build, and needed to ask for the token.
  probe,   ///< For a supervisor that holds no secret.
  secret,  ///< All else.
};

class Guard {
 public:
  /// Throws Error if the address needs a token that it lacks, or the token is a poor one.
  Guard(const Address& address, const std::string& token);

  /// Nothing if the request may go on.
  [[nodiscard]] std::optional<Reply> screen(const Request& request, Access access) const;

  /// What keeps a browser from framing, embedding, sniffing or caching a reply.
  [[nodiscard]] static std::map<std::string, std::string> reply_headers();

 private:
  using Digest = std::array<unsigned char, 32>;

  [[nodiscard]] static Digest digest_of(std::string_view token);
  [[nodiscard]] bool has_token(const Request& request) const;

  std::optional<Digest> token_;  ///< Digests have one length, so comparing them betrays none.
};

}  // namespace throng::host::admin
