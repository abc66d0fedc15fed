#include "canvas.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <stdexcept>
#include <vector>

namespace arena {
namespace {

template <class T>
std::unique_ptr<T, void (*)(T*)> own(T* made, void (*destroy)(T*)) {
  if (made == nullptr) {
    throw std::runtime_error(std::string("SDL: ") + SDL_GetError());
  }
  return {made, destroy};
}

/// How opaque a sprite is at a point, where x and y go from -1 to 1.
float opacity_of(Sprite sprite, float x, float y) {
  const auto inside = [](float depth) { return std::clamp(depth * 14, 0.0F, 1.0F); };
  const float radius = std::hypot(x, y);
  const float side = std::abs(y);
  switch (sprite) {
    case Sprite::ship:
      return inside(std::min((1 - x) * 0.42F - side * 0.9F, x + 0.4F + side * 0.6F)) *
             (y > 0 ? 0.72F : 1);
    case Sprite::disc:
      return inside(1 - radius);
    case Sprite::ring:
      return inside(0.07F - std::abs(radius - 0.92F));
    case Sprite::glow:
      return std::pow(std::max(1 - radius, 0.0F), 2.0F);
    case Sprite::beam:
      return (1 - side) * (1 - side) * (0.6F + 0.4F * x);
  }
  return 0;
}

void tint(SDL_Texture* texture, Colour colour) {
  SDL_SetTextureColorMod(texture, colour.r, colour.g, colour.b);
  SDL_SetTextureAlphaMod(texture, colour.a);
}

}  // namespace

Colour faded(Colour colour, float opacity) {
  colour.a = static_cast<Uint8>(std::clamp(opacity, 0.0F, 1.0F) * 255);
  return colour;
}

Canvas::Libraries::Libraries() {
  SDL_SetHint(SDL_HINT_RENDER_SCALE_QUALITY, "linear");
  if (SDL_Init(SDL_INIT_VIDEO) != 0 || TTF_Init() != 0) {
    throw std::runtime_error(std::string("SDL: ") + SDL_GetError());
  }
}

Canvas::Libraries::~Libraries() {
  TTF_Quit();
  SDL_Quit();
}

Canvas::Canvas(const char* title)
    : window_(own(
          SDL_CreateWindow(title, SDL_WINDOWPOS_CENTERED, SDL_WINDOWPOS_CENTERED,
                           static_cast<int>(width), static_cast<int>(height), SDL_WINDOW_RESIZABLE),
          SDL_DestroyWindow)),
      renderer_(own(SDL_CreateRenderer(window_.get(), -1, SDL_RENDERER_PRESENTVSYNC),
                    SDL_DestroyRenderer)),
      sprites_{make_sprite(Sprite::ship), make_sprite(Sprite::disc), make_sprite(Sprite::ring),
               make_sprite(Sprite::glow), make_sprite(Sprite::beam)} {
  SDL_RenderSetLogicalSize(renderer_.get(), static_cast<int>(width), static_cast<int>(height));
}

void Canvas::box(SDL_FRect area, Colour colour) {
  SDL_SetRenderDrawBlendMode(renderer_.get(),
                             colour.a == 255 ? SDL_BLENDMODE_NONE : SDL_BLENDMODE_BLEND);
  SDL_SetRenderDrawColor(renderer_.get(), colour.r, colour.g, colour.b, colour.a);
  SDL_RenderFillRectF(renderer_.get(), &area);
}

void Canvas::sprite(Sprite sprite, Point centre, Point size, Colour colour, float degrees) {
  SDL_Texture* texture = sprites_[static_cast<std::size_t>(sprite)].get();
  const SDL_FRect area{centre.x - size.x / 2, centre.y - size.y / 2, size.x, size.y};
  tint(texture, colour);
  SDL_RenderCopyExF(renderer_.get(), texture, nullptr, &area, degrees, nullptr, SDL_FLIP_NONE);
}

float Canvas::text(const std::string& text, Point at, int size, Colour colour, Align align) {
  auto found = labels_.find({size, text});
  if (found == labels_.end()) {
    found = labels_.emplace(std::pair(size, text), make_label(text, size)).first;
  }
  Label& label = found->second;
  label.drawn = true;
  if (label.texture) {
    const float left = at.x - label.size.x * static_cast<float>(align) / 2;
    const SDL_FRect area{std::round(left), std::round(at.y - label.size.y / 2), label.size.x,
                         label.size.y};
    tint(label.texture.get(), colour);
    SDL_RenderCopyF(renderer_.get(), label.texture.get(), nullptr, &area);
  }
  return label.size.x;
}

void Canvas::present() {
  SDL_RenderPresent(renderer_.get());
  SDL_SetRenderDrawColor(renderer_.get(), 5, 7, 13, 255);
  SDL_RenderClear(renderer_.get());
  std::erase_if(labels_, [](const auto& entry) { return !entry.second.drawn; });
  for (auto& [key, label] : labels_) {
    label.drawn = false;
  }
}

Canvas::Owned<SDL_Texture> Canvas::make_sprite(Sprite sprite) {
  constexpr int side = 64;
  const auto across = [](int pixel) { return (static_cast<float>(pixel) + 0.5F) * 2 / side - 1; };
  std::vector<Colour> pixels;
  pixels.reserve(side * side);
  for (int pixel = 0; pixel < side * side; ++pixel) {
    const float opacity = opacity_of(sprite, across(pixel % side), across(pixel / side));
    pixels.push_back(faded({255, 255, 255, 255}, opacity));
  }
  auto texture = own(SDL_CreateTexture(renderer_.get(), SDL_PIXELFORMAT_RGBA32,
                                       SDL_TEXTUREACCESS_STATIC, side, side),
                     SDL_DestroyTexture);
  SDL_UpdateTexture(texture.get(), nullptr, pixels.data(), side * sizeof(Colour));
  SDL_SetTextureBlendMode(texture.get(),
                          sprite >= Sprite::ring ? SDL_BLENDMODE_ADD : SDL_BLENDMODE_BLEND);
  return texture;
}

Canvas::Label Canvas::make_label(const std::string& text, int size) {
  if (!fonts_.contains(size)) {
    fonts_.emplace(size, own(TTF_OpenFont(ARENA_FONT, size), TTF_CloseFont));
  }
  // Other players choose some of these texts. One that cannot be drawn is left out.
  Label label{.texture = {nullptr, SDL_DestroyTexture}, .size = {}};
  if (SDL_Surface* surface =
          TTF_RenderUTF8_Blended(fonts_.at(size).get(), text.c_str(), {255, 255, 255, 255})) {
    label.texture.reset(SDL_CreateTextureFromSurface(renderer_.get(), surface));
    label.size = {static_cast<float>(surface->w), static_cast<float>(surface->h)};
    SDL_FreeSurface(surface);
  }
  return label;
}

}  // namespace arena
