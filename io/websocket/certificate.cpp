#include "io/websocket/certificate.hpp"

#include <utility>

#include <throng/error.hpp>

namespace throng::io::websocket {

Certificate::Certificate(const WebSocketOptions& options)
    : paths_{options.certificate_file, options.key_file} {
  refresh();
  if (!problem_.empty()) {
    throw Error(problem_);
  }
}

void Certificate::refresh() {
  const auto& [certificate, key] = paths_;
  std::error_code lacks_certificate;
  std::error_code lacks_key;
  const std::array times{std::filesystem::last_write_time(certificate, lacks_certificate),
                         std::filesystem::last_write_time(key, lacks_key)};
  if (certificate.empty() || (std::exchange(times_, times) == times && problem_.empty())) {
    return;
  }
  const auto context = std::make_shared<asio::ssl::context>(asio::ssl::context::tls_server);
  SSL_CTX_set_min_proto_version(context->native_handle(), TLS1_2_VERSION);
  SSL_CTX_set_options(context->native_handle(), SSL_OP_NO_RENEGOTIATION);
  // Otherwise OpenSSL would ask the terminal for an encrypted key's password.
  context->set_password_callback([](auto... /*purpose*/) { return std::string(); });
  ErrorCode error;
  if (static_cast<void>(context->use_certificate_chain_file(certificate, error)); error) {
    problem_ = "websocket.certificate_file " + certificate + ": " +
               (lacks_certificate ? lacks_certificate.message()
                                  : "cannot be read as PEM: " + error.message());
  } else if (static_cast<void>(context->use_private_key_file(key, asio::ssl::context::pem, error));
             error || SSL_CTX_check_private_key(context->native_handle()) != 1) {
    problem_ = "websocket.key_file " + key + ": " +
               (lacks_key ? lacks_key.message()
                          : "is not the certificate's key, in PEM without a password");
  } else {
    problem_.clear();
    context_ = context;
  }
  ERR_clear_error();
}

}  // namespace throng::io::websocket
