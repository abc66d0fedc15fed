// The keyboard, the mouse and the loop of frames.
#pragma once

#include <cstdint>

#include <throng/client.hpp>

namespace arena {

/// Plays until the window is closed or, unless that is 0, for a number of frames in the game.
/// Throws std::runtime_error if no window can be opened.
void play_in_window(throng::Client client, std::uint32_t frame_limit);

}  // namespace arena
