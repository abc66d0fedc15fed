// From the world to the store. world_saver_reading.cpp holds the way back.
#include "engine/server/saving/world_saver.hpp"

#include <algorithm>
#include <utility>

namespace throng::server {
namespace {

// What one tick copies: as many actors as it has changed, up to a limit, and some of the backlog.
constexpr std::size_t most_new_copies = 8192;
constexpr std::size_t backlog_copies = 1024;
/// Each tick that a save is late adds this many, so that any backlog ends.
constexpr std::size_t copies_per_late_tick = 256;
/// This many may stay queued for each tick that is left, since an actor that keeps changing is best
/// copied late.
constexpr std::size_t queued_per_tick_left = 512;

}  // namespace

// A change: | id:16 | user:text | level:text | record:text |
std::vector<StoreChange> WorldSave::changes() const {
  std::vector<StoreChange> all;
  for (const std::vector<std::byte>& piece : log) {
    wire::ByteReader reader(piece);
    const auto text = [&] { return wire::as_text(reader.raw(reader.varint())); };
    while (!reader.rest().empty()) {
      all.push_back({{reader.fixed(8), reader.fixed(8)}, text(), text(), text()});
    }
  }
  std::vector<std::pair<LastingId, std::size_t>> order;
  order.reserve(all.size());
  for (std::size_t age = 0; age < all.size(); ++age) {
    order.emplace_back(all[all.size() - 1 - age].id, age);
  }
  std::ranges::sort(order);
  std::vector<StoreChange> newest;
  for (const auto& [id, age] : order) {
    if (newest.empty() || newest.back().id != id) {
      newest.push_back(all[all.size() - 1 - age]);
    }
  }
  return newest;
}

WorldSaver::WorldSaver(Saving& saving, PlayerManager& players, WorldSaverOptions options, Tick tick)
    : saving_(saving),
      world_(saving.world),
      players_(players),
      options_(std::move(options)),
      writer_(saving),
      first_tick_(tick),
      tick_(tick),
      due_at_(tick + options_.ticks_between_saves) {}

std::uint64_t WorldSaver::clock_ms() const {
  return options_.clock_ms + ((tick_ - first_tick_) * 1000 / options_.tick_rate);
}

WorldSaver::Keeper WorldSaver::owner_of(ActorIndex index) const {
  if (const PlayerId player = world_.actor(index).owner.player) {
    return {player, players_.players()[player].user_id};
  }
  for (; index != no_actor && !awaited_.empty();
       index = world_.hierarchy().parent(index, &Extras::ownership)) {
    if (const auto found = awaited_.find(world_.actors().id(index)); found != awaited_.end()) {
      return {.user = found->second};
    }
  }
  return {};
}

WorldSaver::Keeper WorldSaver::keeper_of(ActorIndex index) const {
  const Hierarchy& hierarchy = world_.hierarchy();
  // What no player owns goes with the lasting actor that it is attached to, or else belongs to.
  // Those two trees together can make a ring.
  constexpr int most_steps = 1024;
  for (int step = 0; step < most_steps && index != no_actor && world_.actor(index).lasting() &&
                     !hierarchy.outlives_owner(index);
       ++step) {
    if (const Keeper owner = owner_of(index)) {
      return owner;
    }
    const ActorIndex parent = hierarchy.parent(index, &Extras::attachment);
    index = parent != no_actor ? parent : hierarchy.parent(index, &Extras::ownership);
  }
  return {};
}

void WorldSaver::add_all_below(std::vector<ActorIndex>& list) const {
  std::unordered_set<ActorIndex> listed(list.begin(), list.end());
  for (std::size_t item = 0; item < list.size();
       ++item) {  // NOLINT(modernize-loop-convert): it grows.
    for (const Hierarchy::Tree tree : {&Extras::attachment, &Extras::ownership}) {
      for (const ActorIndex child : world_.hierarchy().children(list[item], tree)) {
        if (listed.insert(child).second) {
          list.push_back(child);
        }
      }
    }
  }
}

bool WorldSaver::goes_with(ActorIndex index, Hierarchy::Tree tree) const {
  const ActorIndex above = world_.hierarchy().parent(index, tree);
  return above != no_actor && world_.actor(above).lasting() && keeper_of(above) == keeper_of(index);
}

void WorldSaver::end_tick() {
  const std::size_t fresh = queue_changes();
  placed_noted_ = 0;
  const bool is_due = tick_ >= due_at_;
  // One save may be on its way to the disk while the next is gathered, and no more.
  if (!is_due || committed_ + 1 == open_.number) {
    const std::size_t may_stay = is_due ? 0 : (due_at_ - tick_) * queued_per_tick_left;
    copy_queued(std::min(
        queue_.size() - std::min(queue_.size(), may_stay),
        std::min(fresh, most_new_copies) + backlog_copies + (late_ticks_ * copies_per_late_tick)));
    if (is_due) {
      queue_.empty() ? close_save() : void(++late_ticks_);
    }
  }
  end_log_piece();
}

void WorldSaver::close_save_now() {
  saving_.lasting.end_tick();
  queue_changes();
  copy_queued(queue_.size());
  close_save();
}

void WorldSaver::close_save() {
  end_log_piece();
  open_.tick = closed_at_ = tick_;
  open_.clock_ms = clock_ms();
  closed_ = std::exchange(open_, {.number = open_.number + 1});
  due_at_ = tick_ + options_.ticks_between_saves;
  late_ticks_ = 0;
  if (const std::string field = std::exchange(writer_.values().failed_field(), {});
      !field.empty()) {
    options_.log(LogLevel::error,
                 "the custom codec of \"" + field + "\" threw, so that field was not saved");
  }
}

void WorldSaver::on_committed(std::uint64_t number) {
  committed_ = number;
  const auto is_written = [&](const auto& entry) { return entry.second.save <= number; };
  std::erase_if(unwritten_, is_written);
  std::erase_if(unwritten_keys_, is_written);
}

std::size_t WorldSaver::queue_changes() {
  const std::span placed = world_.placed().changes();
  for (; placed_noted_ < placed.size(); ++placed_noted_) {
    if (const PlacedActors::Change& change = placed[placed_noted_];
        change.is_saved && (!change.gone || left_with_player_.erase(change.key) == 0)) {
      log_placed(change.key, change.gone);
    }
  }
  queued_.resize(world_.actors().index_limit());
  const std::size_t before = queue_.size();
  for (const std::span changed : {world_.actors().edited(), world_.changes().actors()}) {
    for (const ActorIndex index : changed) {
      const Actor& actor = world_.actor(index);
      if (actor.saved) {
        continue;
      }
      queue(index);
      if (!actor.extras) [[likely]] {
        continue;
      }
      // What is below it may have another keeper now, or is saved where it is in the world.
      const bool has_new_settings = (world_.changes().flags(index) & TickChanges::recheck) != 0;
      scratch_.assign(1, index);
      has_new_settings ? add_all_below(scratch_) : world_.hierarchy().add_attached(scratch_);
      for (const ActorIndex below : std::span(scratch_).subspan(1)) {
        if (world_.actor(below).lasting() &&
            (has_new_settings || !goes_with(below, &Extras::attachment))) {
          queue(below);
        }
      }
    }
  }
  return queue_.size() - before;
}

void WorldSaver::queue(ActorIndex index) {
  if (world_.actor(index).lasting() && !queued_[index]) {
    queued_[index] = true;
    queue_.push_back(index);
  }
}

// The newest go first, since they are in the cache.
void WorldSaver::copy_queued(std::size_t count) {
  constexpr std::size_t lead = 4;
  for (; count != 0; --count) {
    if (queue_.size() > 3 * lead) {
      const ActorIndex later = queue_[queue_.size() - (3 * lead)];
      prefetch_object(world_.actor(later));
      prefetch_object(world_.graph().settings(later));
      saving_.lasting.prefetch(later);
      if (const ActorIndex next = queue_[queue_.size() - (2 * lead)];
          world_.actor(next).lasting()) {
        prefetch_memory(world_.actors().state(next));
      }
      if (const ActorIndex next = queue_[queue_.size() - lead]; world_.actor(next).lasting()) {
        writer_.prefetch_contents(next);
      }
    }
    const ActorIndex index = queue_.back();
    queue_.pop_back();
    queued_[index] = false;
    if (world_.actor(index).lasting()) {
      copy(index);
    }
  }
}

StoreChange WorldSaver::copy(ActorIndex index) {
  Actor& actor = world_.actor(index);
  const Keeper keeper = keeper_of(index);
  const wire::Bytes record =
      writer_.write(index, {.keeps_parent = goes_with(index, &Extras::attachment),
                            .keeps_owner = goes_with(index, &Extras::ownership),
                            .keeps_placed_key = !keeper,
                            .awaits_player = !awaited_.empty() && owner_of(index),
                            .clock_ms = clock_ms()});
  // A placed actor that a user has must not be in the level as well.
  if (const std::uint64_t key = actor.extras ? actor.extras->placed_key : 0; key != 0) {
    log_placed(key, static_cast<bool>(keeper));
  }
  // A guest without a name never returns, so what they keep is not stored.
  const bool is_nameless = keeper.user == guest_prefix;
  const StoreChange change{.id = saving_.lasting.id_of(index),
                           .user = keeper.user,
                           .level = keeper ? std::string_view() : level_,
                           .record = is_nameless ? std::string_view() : wire::as_text(record)};
  log_change(change);
  actor.saved = true;
  return change;
}

void WorldSaver::log_change(const StoreChange& change) {
  piece_.fixed(change.id);
  for (const std::string_view text : {change.user, change.level, change.record}) {
    piece_.view(wire::as_bytes(text));
  }
}

void WorldSaver::log_placed(std::uint64_t key, bool gone) {
  open_.placed.push_back({level_, key, gone});
  unwritten_keys_[{level_, key}] = {gone, open_.number};
}

void WorldSaver::end_log_piece() {
  if (const wire::Bytes bytes = piece_.bytes(); !bytes.empty()) {
    open_.log.emplace_back(bytes.begin(), bytes.end());
    piece_.clear();
  }
}

void WorldSaver::on_destroy(ActorIndex index) {
  if (world_.actor(index).lasting()) {
    erase(saving_.lasting.id_of(index));
  }
}

void WorldSaver::erase(LastingId id) {
  log_change({.id = id});
  unwritten_[id] = {.change = {.id = id}, .save = open_.number};
}

std::uint64_t WorldSaver::note(std::string key, std::string value) {
  open_.notes[std::move(key)] = std::move(value);
  return open_.number;
}

// All are copied before any stops being lasting, since they name each other.
void WorldSaver::put_away(std::span<const ActorIndex> actors) {
  for (const ActorIndex index : actors) {
    const auto [id, user, level, record] = copy(index);
    unwritten_[id] = {{id, std::string(user), std::string(level), std::string(record)},
                      open_.number};
  }
  for (const ActorIndex index : actors) {
    saving_.lasting.remove(index);
  }
}

void WorldSaver::on_leave(PlayerId player) {
  std::vector<ActorIndex> going = world_.hierarchy().owned_by(player);
  for (const ActorIndex index : going) {
    if (const Actor& actor = world_.actor(index); !actor.lasting() && actor.extras &&
                                                  actor.extras->placed_key != 0 &&
                                                  !world_.hierarchy().outlives_owner(index)) {
      left_with_player_.insert(actor.extras->placed_key);
    }
  }
  put_away_kept(std::move(going), {player, players_.players()[player].user_id});
}

void WorldSaver::put_away_kept(std::vector<ActorIndex> actors, const Keeper& keeper) {
  add_all_below(actors);
  std::erase_if(actors, [&](ActorIndex index) { return keeper_of(index) != keeper; });
  put_away(actors);
  // A player's own are left to World::destroy_owned(), which first lets go of what outlives them.
  std::erase_if(actors, [&](ActorIndex index) {
    return static_cast<bool>(world_.actor(index).owner.player);
  });
  std::ranges::for_each(actors, [&](ActorIndex index) { world_.destroy(index); });
}

void WorldSaver::await(const std::string& user, std::span<const ActorId> actors) {
  for (const ActorId actor : actors) {
    awaited_[actor] = user;
  }
}

void WorldSaver::end_awaiting(const std::string& user, std::span<const ActorId> actors,
                              bool for_good) {
  std::vector<ActorIndex> owned;
  for (const ActorId actor : actors) {
    if (for_good && world_.find(actor) != nullptr) {
      owned.push_back(actor.slot);
    }
  }
  add_all_below(owned);
  const Keeper keeper{.user = user};
  std::vector passing = owned;
  std::erase_if(passing, [&](ActorIndex index) {
    return world_.actor(index).lasting() || owner_of(index) != keeper ||
           world_.hierarchy().outlives_owner(index);
  });
  put_away_kept(std::move(owned), keeper);
  std::ranges::for_each(passing, [&](ActorIndex index) { world_.destroy(index); });
  for (const ActorId actor : actors) {
    awaited_.erase(actor);
  }
}

StoredLevel WorldSaver::leave_level(std::span<const ActorId> keep, std::string_view next) {
  StoredLevel stored = options_.read_level(next);
  queue_changes();
  placed_noted_ = 0;
  std::vector<bool> kept(world_.actors().index_limit());
  for (const ActorId actor : keep) {
    kept[actor.slot] = true;
  }
  std::vector<ActorIndex> going;
  for (ActorIndex index = 0; index < kept.size(); ++index) {
    const Actor& actor = world_.actor(index);
    if (actor.lasting() && kept[index]) {
      world_.actors().edit(index);
      if (actor.extras && actor.extras->placed_key != 0) {
        log_placed(actor.extras->placed_key, true);
      }
    } else if (actor.lasting()) {
      going.push_back(index);
    }
  }
  // What a kept actor owns is found again by its id. What is attached to one stays where it is.
  for (const ActorIndex index : going) {
    if (const ActorIndex parent = world_.hierarchy().parent(index, &Extras::attachment);
        parent != no_actor && kept[parent] && !keeper_of(index)) {
      world_.hierarchy().detach(index);
    }
  }
  put_away(going);
  return stored;
}

}  // namespace throng::server
