#include "engine/record/playback.hpp"

#include <algorithm>
#include <utility>

#include <throng/error.hpp>

#include "engine/schema/foreign.hpp"
#include "engine/server/config_check.hpp"

namespace throng::record {
namespace {

Schema schema_of(const RecordingFile& file) {
  try {
    return schema::foreign_schema(wire::as_bytes(file.game().description));
  } catch (const Error& error) {
    throw Error(file.name() + " is damaged in its schema: " + error.what());
  }
}

}  // namespace

Playback::Playback(RecordingFile file)
    : file_(std::move(file)), schema_(schema_of(file_)), layout_(schema::compile(schema_.info())) {
  seek(0);
  if (const std::optional fault = engine::check_config(config(), &schema_.info())) {
    throw Error(file_.name() + " is damaged: its " + fault->key + ' ' + fault->problem);
  }
}

void Playback::seek(Tick time) {
  const RecordingFile::Checkpoint& from = *std::prev(std::ranges::partition_point(
      file_.checkpoints(), [&](const auto& each) { return time_of(each.last) <= time; }));
  scene_ = {.stamp = scene_.stamp};
  for (next_ = from.first; next_ <= from.last;) {
    step();
  }
  while (step_toward(time)) {
  }
}

bool Playback::step_toward(Tick time) {
  const bool has_next = next_ < file_.ticks().size() && time_of(next_) <= time;
  if (has_next) {
    step();
  }
  return has_next;
}

void Playback::step() {
  if (!scene_.apply(layout_, file_.read_tick(next_))) {
    file_.refuse_tick(next_);
  }
  ++next_;
}

ServerConfig Playback::config() const {
  const GameRecord& game = file_.game();
  ServerConfig config{.server = {.tick_rate = game.tick_rate,
                                 .game_version = game.game_version,
                                 .level = scene_.level.name},
                      .connection = {.bytes_per_second = game.bytes_per_second},
                      .limits = {.server_message_bytes = game.server_message_bytes,
                                 .reliable_queue_bytes = game.reliable_queue_bytes},
                      .policy = playable_policy(scene_)};
  // What clients may send is not recorded, and must suit what is.
  Limits& limits = config.limits;
  limits.client_message_bytes = std::min(limits.client_message_bytes, limits.server_message_bytes);
  limits.client_bytes_per_second = std::max(limits.client_bytes_per_second, 200 * game.tick_rate);
  return config;
}

std::vector<std::string> Playback::caveats() const {
  std::vector<std::string> caveats;
  if (!file_.early_end().empty()) {
    caveats.push_back(file_.name() + " ends early: " + file_.early_end());
  }
  const auto add = [&](const auto& functions, const std::string& kind) {
    for (const auto& [name, function] : functions) {
      caveats.push_back(kind + name + " is the game's own code; here it passes every actor");
    }
  };
  add(scene_.policy.policy.custom_kinds, "the node kind ");
  add(scene_.policy.policy.filters, "the filter of ");
  return caveats;
}

Policy playable_policy(const Scene& scene) {
  Policy policy = scene.policy.policy;
  policy.filters.clear();
  return policy;
}

}  // namespace throng::record
