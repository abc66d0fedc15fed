#pragma once

#include <array>
#include <filesystem>
#include <string>

#include <throng/server_config.hpp>

#include "io/websocket/byte_stream.hpp"

namespace throng::io::websocket {

/// A server's certificate and key, as their files now have them.
class Certificate {
 public:
  /// Throws Error if they cannot be used.
  explicit Certificate(const WebSocketOptions& options);

  /// Reads the files if either has changed. If they are bad, as between the writing of the two, the
  /// last good pair stays.
  void refresh();
  /// Null for a server without TLS.
  [[nodiscard]] const TlsContext& context() const { return context_; }
  /// Empty unless the files are bad.
  [[nodiscard]] const std::string& problem() const { return problem_; }

 private:
  std::array<std::string, 2> paths_;
  std::array<std::filesystem::file_time_type, 2> times_{};
  TlsContext context_;
  std::string problem_;
};

}  // namespace throng::io::websocket
