// Each of these serves one more kind of peer, and everybody else on `rest`, which may be null.
#pragma once

#include <memory>

#include <throng/transport.hpp>

#include "io/clock.hpp"
#include "io/listener.hpp"

namespace throng::io {

/// `transport` is the game's, and may be null. A flood on it takes at most a third of a tick.
[[nodiscard]] std::shared_ptr<Listener> join_listeners(std::shared_ptr<Listener> rest,
                                                       std::shared_ptr<throng::Transport> transport,
                                                       std::shared_ptr<Clock> clock,
                                                       Duration tick_period);
[[nodiscard]] std::shared_ptr<Listener> join_websocket(std::shared_ptr<Listener> rest,
                                                       std::shared_ptr<Listener> websocket);

}  // namespace throng::io
