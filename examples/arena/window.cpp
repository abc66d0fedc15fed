#include "window.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <cmath>
#include <iostream>
#include <string_view>
#include <thread>
#include <utility>

#include <throng/faults.hpp>

#include "draw.hpp"
#include "player.hpp"

namespace arena {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

struct Conditions {
  std::string_view name;
  throng::Faults faults;  ///< In each direction.
};
constexpr std::array<Conditions, 3> conditions{{
    {"normal", {}},
    {"poor", {.loss_ratio = 0.05, .delay = 45ms, .jitter = 10ms}},
    {"awful", {.loss_ratio = 0.2, .delay = 110ms, .jitter = 30ms}},
}};

class Window {
 public:
  explicit Window(throng::Client client) : player_(std::move(client)) {
    SDL_ShowCursor(SDL_DISABLE);
  }

  [[nodiscard]] bool is_open() const { return open_; }
  [[nodiscard]] const Scene& scene() const { return player_.scene(); }

  void frame(float seconds) {
    for (SDL_Event event; SDL_PollEvent(&event) != 0;) {
      handle(event);
    }
    const Controls controls = read_controls();
    // A press waits for the fighter to be ready, and for an input to carry it.
    const bool ready = scene().self.busy_ticks == 0 || scene().self.health == 0;
    if (player_.update(controls, seconds) && ready) {
      pressed_ = Action::none;
    }
    display_.network = conditions[conditions_].name;
    display_.scoreboard = held(SDL_SCANCODE_TAB);
    draw_world(canvas_, scene(), display_);
    draw_hud(canvas_, scene(), display_);
    canvas_.present();
  }

 private:
  void handle(const SDL_Event& event) {
    if (event.type == SDL_QUIT) {
      open_ = false;
    } else if (event.type == SDL_MOUSEMOTION) {
      display_.pointer = {static_cast<float>(event.motion.x), static_cast<float>(event.motion.y)};
    } else if (event.type == SDL_MOUSEBUTTONDOWN) {
      pressed_ = event.button.button == SDL_BUTTON_RIGHT ? Action::launch : Action::shoot;
    } else if (event.type == SDL_MOUSEWHEEL) {
      const float zoom = std::pow(1.2F, static_cast<float>(event.wheel.y));
      display_.pixels_per_metre = std::clamp(display_.pixels_per_metre * zoom,
                                             Display::whole_map_scale, Display::usual_scale);
    } else if (event.type == SDL_TEXTINPUT && display_.typing) {
      if (const std::string longer = *display_.typing + event.text.text;
          longer.size() <= chat_bytes) {
        display_.typing = longer;
      }
    } else if (event.type == SDL_KEYDOWN && display_.typing) {
      edit_line(event.key.keysym.sym);
    } else if (event.type == SDL_KEYDOWN && event.key.repeat == 0) {
      press(event.key.keysym);
    }
  }

  void press(const SDL_Keysym& key) {
    if (key.sym == SDLK_ESCAPE) {
      open_ = false;
    } else if (key.sym == SDLK_RETURN) {
      display_.typing = "";
    } else if (key.sym == SDLK_n) {
      conditions_ = (conditions_ + 1) % conditions.size();
      player_.client().set_faults(conditions[conditions_].faults);
    } else if (key.scancode == SDL_SCANCODE_Q) {  // By its place, like WASD.
      pressed_ = Action::heal;
    }
  }

  void edit_line(SDL_Keycode key) {
    std::string& line = *display_.typing;
    if (key == SDLK_BACKSPACE && !line.empty()) {
      while (line.size() > 1 && (line.back() & 0xC0) == 0x80) {  // The rest of a UTF-8 character.
        line.pop_back();
      }
      line.pop_back();
    } else if (key == SDLK_RETURN || key == SDLK_ESCAPE) {
      if (key == SDLK_RETURN && !line.empty()) {
        player_.say(line);
      }
      display_.typing.reset();
    }
  }

  [[nodiscard]] bool held(SDL_Scancode key) const {
    return !display_.typing && SDL_GetKeyboardState(nullptr)[key] != 0;
  }

  [[nodiscard]] Controls read_controls() const {
    const auto axis = [&](SDL_Scancode less, SDL_Scancode more) {
      return (held(more) ? 1.0F : 0.0F) - (held(less) ? 1.0F : 0.0F);
    };
    const Point self = to_window(scene().self.position, scene(), display_);
    const bool firing = (SDL_GetMouseState(nullptr, nullptr) & SDL_BUTTON_LMASK) != 0;
    return {.move = {axis(SDL_SCANCODE_A, SDL_SCANCODE_D), axis(SDL_SCANCODE_W, SDL_SCANCODE_S)},
            .aim = degrees_of({display_.pointer.x - self.x, display_.pointer.y - self.y}),
            .action = pressed_ == Action::none && firing ? Action::shoot : pressed_};
  }

  Canvas canvas_{"Throng arena"};
  Player player_;
  Display display_;
  Action pressed_ = Action::none;
  std::size_t conditions_ = 0;
  bool open_ = true;
};

}  // namespace

void play_in_window(throng::Client client, std::uint32_t frame_limit) {
  Window window(std::move(client));
  std::uint32_t frames = 0;
  Clock::time_point last = Clock::now();
  std::chrono::duration<double> played{};
  while (window.is_open() && (frame_limit == 0 || frames < frame_limit)) {
    std::this_thread::sleep_until(last + 6ms);  // Where the display does not pace the frames.
    const Clock::time_point now = Clock::now();
    const std::chrono::duration<float> passed = now - std::exchange(last, now);
    window.frame(passed.count());
    if (window.scene().notice.empty()) {
      ++frames;
      played += passed;
    }
  }
  std::cout << "drew " << frames << " frames in " << played.count() << " s, the last with "
            << window.scene().others.size() << " other fighters\n";
}

}  // namespace arena
