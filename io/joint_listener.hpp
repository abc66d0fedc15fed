#pragma once

#include <memory>

#include <throng/transport.hpp>

#include "io/clock.hpp"
#include "io/listener.hpp"

namespace throng::io {

/// Serves the peers of the game's `transport`, and everybody else on `sockets`. Either may be null.
/// A flood on the transport takes at most a third of a tick.
[[nodiscard]] std::shared_ptr<Listener> join_listeners(std::shared_ptr<Listener> sockets,
                                                       std::shared_ptr<throng::Transport> transport,
                                                       std::shared_ptr<Clock> clock,
                                                       Duration tick_period);

}  // namespace throng::io
