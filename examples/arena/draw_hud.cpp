#include <chrono>
#include <cmath>
#include <string>

#include "draw.hpp"

namespace arena {
namespace {

using std::to_string;

constexpr Colour grey{142, 155, 182, 255};
constexpr Colour panel{9, 13, 25, 235};
constexpr float middle = Canvas::width / 2;

std::string name_of(Team team) {
  return team == Team::ember ? "EMBER" : "TIDE";
}

void draw_score(Canvas& canvas, const Match& match) {
  canvas.box({middle - 170, 16, 340, 56}, panel);
  for (const Team team : {Team::ember, Team::tide}) {
    const float x = middle + (team == Team::ember ? -110.0F : 110.0F);
    canvas.box({x - 60, 70, 120, 2}, colour_of(team));
    canvas.text(name_of(team), {x, 28}, 11, colour_of(team), Align::centre);
    canvas.text(to_string(team == Team::ember ? match.ember_score : match.tide_score), {x, 51}, 26,
                white, Align::centre);
  }
  const int seconds = match.seconds_left % 60;
  canvas.text(to_string(match.seconds_left / 60) + (seconds < 10 ? ":0" : ":") + to_string(seconds),
              {middle, 36}, 20, white, Align::centre);
  canvas.text(to_string(match.players) + " playing", {middle, 58}, 11, grey, Align::centre);
}

void draw_network(Canvas& canvas, const Scene& scene, const Display& display) {
  canvas.box({16, 16, 190, 104}, panel);
  float y = 34;
  const auto row = [&](const std::string& name, const std::string& value, Colour colour) {
    canvas.text(name, {28, y}, 13, grey);
    canvas.text(value, {194, y}, 13, colour, Align::right);
    y += 22;
  };
  const auto round_trip = std::chrono::round<std::chrono::milliseconds>(scene.network.round_trip);
  row("Network (N)", std::string(display.network), gold);
  row("Round trip", to_string(round_trip.count()) + " ms", white);
  row("Loss", to_string(std::lround(scene.network.loss_ratio * 100)) + "%", white);
  row("Actors here",
      to_string(scene.others.size() + scene.rockets.size() + scene.crates.size() + 2), white);
}

void draw_radar(Canvas& canvas, const Scene& scene) {
  constexpr float scale = 0.75F;
  constexpr Point corner{Canvas::width - 22 - map_size.x * scale, 22};
  canvas.box({corner.x - 6, corner.y - 6, map_size.x * scale + 12, map_size.y * scale + 12}, panel);
  const auto project = [&](Vec3 place) {
    return Point{corner.x + place.x * scale, corner.y + place.y * scale};
  };
  for (const Fighter& fighter : scene.others) {
    if (fighter.health > 0) {
      const Point at = project(fighter.position);
      canvas.box({at.x - 1, at.y - 1, 2, 2}, colour_of(fighter.team));
    }
  }
  canvas.sprite(Sprite::disc, project(scene.self.position), {8, 8}, white);
}

void draw_inventory(Canvas& canvas, const Fighter& self) {
  constexpr float left = Canvas::width - 256;
  constexpr float top = Canvas::height - 104;
  canvas.box({left, top, 240, 88}, panel);
  const float part = static_cast<float>(self.health) / full_health;
  canvas.box({left + 12, top + 14, 176, 8}, faded(white, 0.12F));
  canvas.box({left + 12, top + 14, 176 * part, 8}, colour_of(self.team));
  canvas.text(to_string(self.health), {left + 228, top + 18}, 15, white, Align::right);
  float x = left + 12;
  for (const Item item : {Item::rocket, Item::medkit}) {
    const bool is_rocket = item == Item::rocket;
    const float width =
        canvas.text(to_string(count(self, item)), {x, top + 48}, 20, is_rocket ? gold : green);
    canvas.text(is_rocket ? "Rockets" : "Medkits", {x + width + 6, top + 50}, 13, white);
    canvas.text(is_rocket ? "Right click" : "Q", {x, top + 72}, 11, grey);
    x += 116;
  }
}

void draw_chat(Canvas& canvas, const Scene& scene, const Display& display) {
  float y = Canvas::height - 56 - 20 * static_cast<float>(scene.chat.size());
  canvas.box({16, y - 2, 400, Canvas::height - 14 - y}, panel);
  for (const Chat& line : scene.chat) {
    y += 20;
    const float width = canvas.text(line.name, {28, y - 4}, 13, colour_of(line.team));
    canvas.text(line.text, {36 + width, y - 4}, 13, white);
  }
  const Point prompt{28, Canvas::height - 34};
  if (display.typing) {
    canvas.text("Say: " + *display.typing + "_", prompt, 13, gold);
  } else {
    canvas.text("WASD move     Click fire     Wheel zoom     Tab scores     Enter chat", prompt, 11,
                grey);
  }
}

void draw_scoreboard(Canvas& canvas, const Scene& scene) {
  canvas.box({middle - 190, 190, 380, 350}, panel);
  float y = 214;
  const auto row = [&](const std::string& name, const std::string& kills, const std::string& deaths,
                       Colour colour) {
    canvas.text(name, {middle - 166, y}, 15, colour);
    canvas.text(kills, {middle + 80, y}, 15, colour, Align::right);
    canvas.text(deaths, {middle + 166, y}, 15, colour, Align::right);
    y += 26;
  };
  row("Leaders", "Kills", "Deaths", grey);
  for (const Standing& leader : scene.match.leaders) {
    row(leader.name, to_string(leader.kills), to_string(leader.deaths), colour_of(leader.team));
  }
  y = 514;
  canvas.box({middle - 166, y - 18, 332, 1}, faded(white, 0.2F));
  row(scene.self.name, to_string(scene.self.kills), to_string(scene.self.deaths), white);
}

std::string headline(const Scene& scene) {
  const Match& match = scene.match;
  if (!scene.notice.empty()) {
    return scene.notice;
  }
  if (match.phase == Phase::warmup) {
    return "The match begins in " + to_string(match.seconds_left);
  }
  if (match.phase == Phase::over) {
    const Team winner = match.ember_score > match.tide_score ? Team::ember : Team::tide;
    return match.ember_score == match.tide_score ? "A draw" : name_of(winner) + " wins";
  }
  return scene.self.health == 0 ? "You are down" : "";
}

}  // namespace

void draw_hud(Canvas& canvas, const Scene& scene, const Display& display) {
  draw_score(canvas, scene.match);
  draw_network(canvas, scene, display);
  draw_radar(canvas, scene);
  draw_inventory(canvas, scene.self);
  draw_chat(canvas, scene, display);
  if (display.scoreboard || scene.match.phase == Phase::over) {
    draw_scoreboard(canvas, scene);
  }
  canvas.text(headline(scene), {middle, 150}, 32, white, Align::centre);
  canvas.sprite(Sprite::ring, display.pointer, {22, 22}, white);
  canvas.sprite(Sprite::disc, display.pointer, {4, 4}, white);
}

}  // namespace arena
