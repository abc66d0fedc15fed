// An SDL window that draws boxes, sprites and text. Nothing here knows of the game or of Throng.
#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <utility>

#include <SDL.h>
#include <SDL_ttf.h>

namespace arena {

using Colour = SDL_Color;
using Point = SDL_FPoint;

/// `opacity` is from 0 to 1.
[[nodiscard]] Colour faded(Colour colour, float opacity);

/// Each points to the right. The last three add their light to what is beneath.
enum class Sprite : std::uint8_t { ship, disc, ring, glow, beam };
enum class Align : std::uint8_t { left, centre, right };

class Canvas {
 public:
  /// In the units of every call here, however large the window is made.
  static constexpr float width = 1280;
  static constexpr float height = 720;

  /// Throws std::runtime_error if there is no display or no font.
  explicit Canvas(const char* title);

  void box(SDL_FRect area, Colour colour);
  void sprite(Sprite sprite, Point centre, Point size, Colour colour, float degrees = 0);
  /// `at` is level with the middle of the line. Returns the width.
  float text(const std::string& text, Point at, int size, Colour colour, Align align = Align::left);
  /// Ends the frame.
  void present();

  [[nodiscard]] SDL_Renderer* renderer() { return renderer_.get(); }

 private:
  template <class T>
  using Owned = std::unique_ptr<T, void (*)(T*)>;

  struct Libraries {
    Libraries();
    Libraries(const Libraries&) = delete;
    Libraries& operator=(const Libraries&) = delete;
    ~Libraries();
  };
  struct Label {
    Owned<SDL_Texture> texture;
    Point size;
    bool drawn = true;  ///< In this frame. One that was not is freed.
  };

  Owned<SDL_Texture> make_sprite(Sprite sprite);
  Label make_label(const std::string& text, int size);

  Libraries libraries_;
  Owned<SDL_Window> window_;
  Owned<SDL_Renderer> renderer_;
  std::array<Owned<SDL_Texture>, 5> sprites_;
  std::map<int, Owned<TTF_Font>> fonts_;
  std::map<std::pair<int, std::string>, Label> labels_;
};

}  // namespace arena
