// A key file holds one TicketKey::to_string() a line. A `#` starts a comment.
#pragma once

#include <string>
#include <vector>

#include <throng/error.hpp>
#include <throng/ticket.hpp>

namespace throng::host {

/// One or more keys, in the order of the file. Throws Error, which never quotes a secret.
[[nodiscard]] std::vector<TicketKey> read_key_file(const std::string& path);

}  // namespace throng::host
