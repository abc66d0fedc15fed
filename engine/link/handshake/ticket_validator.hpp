#pragma once

#include <chrono>
#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <variant>

#include <throng/close_reason.hpp>
#include <throng/server_config.hpp>

#include "base/time.hpp"
#include "engine/link/handshake/tickets.hpp"

namespace throng::link {

/// Validates tickets, and remembers each used one until it expires, so that none is used twice.
class TicketValidator {
 public:
  /// With this many used tickets on record, use() fails until some have expired.
  static constexpr std::size_t max_used = std::size_t{1} << 20U;

  explicit TicketValidator(TicketOptions options) : options_(std::move(options)) {}

  void set_keys(std::span<const TicketKey> keys) { options_.keys.assign(keys.begin(), keys.end()); }
  [[nodiscard]] bool has_keys() const { return !options_.keys.empty(); }
  [[nodiscard]] const TicketOptions& options() const { return options_; }

  /// The opened ticket, or why it is refused. It may be one that is_used().
  [[nodiscard]] std::variant<OpenedTicket, CloseReason> inspect(
      Bytes sealed, std::chrono::sys_seconds wall) const;
  [[nodiscard]] bool is_used(const OpenedTicket& ticket) const;
  /// Uses the ticket up. False if it was used before, or the record is full.
  [[nodiscard]] bool use(const OpenedTicket& ticket, Time now, std::chrono::sys_seconds wall);

 private:
  struct Use {
    std::chrono::sys_seconds expires_at;
    Time keep_until;  ///< Steady time, so that changing the wall clock revives no ticket.
  };

  void forget_expired(Time now, std::chrono::sys_seconds wall);

  TicketOptions options_;
  std::map<Digest, Use> used_;  ///< By the hash of the pre-shared key.
  Digest sweep_from_{};
};

}  // namespace throng::link
