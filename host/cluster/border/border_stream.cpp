#include "host/cluster/border/border_stream.hpp"

#include <algorithm>
#include <iterator>
#include <utility>

#include "engine/protocol/update_format.hpp"
#include "engine/schema/value_codec.hpp"
#include "engine/server/saving/value_reader.hpp"

namespace throng::cluster {
namespace {

using server::Lifecycle;

std::string take_text(wire::Encoder& run) {
  std::string text(wire::as_text(run.bytes()));
  run.clear();
  return text;
}

}  // namespace

BorderStream::BorderStream(const Context& context, const Directory& directory, Post& post,
                           const Claims& claims)
    : context_(context),
      world_(context.world),
      directory_(directory),
      post_(post),
      claims_(claims),
      writer_(context.saving, server::Naming::any),
      packer_(context.saving) {
  for (const schema::ClassLayout& layout : world_.layout().classes) {
    std::vector<SentField>& fields = sent_fields_.emplace_back();
    for (std::uint32_t index = 0; index < layout.declared.size(); ++index) {
      if (const schema::Value* sent =
              server::find_named(layout.fields, layout.declared[index].name, index)) {
        fields.push_back({index, static_cast<std::uint32_t>(sent - layout.fields.data())});
      }
    }
  }
}

bool BorderStream::update_feeds() {
  const auto is_neighbour = [&](const Peer& peer) {
    const Listing& other = peer.listing;
    return directory_.is_met(peer) && context_.zone && other.info.zone &&
           directory_.shares_level(peer) &&
           overlap(*context_.zone, *other.info.zone, other.border + context_.options.slack);
  };
  const bool has_new_policy = policy_changes_ != context_.internals.policy_changes();
  if (has_new_policy) {
    policy_changes_ = context_.internals.policy_changes();
    personal_.resize(sent_fields_.size());
    for (std::uint32_t index = 0; index < personal_.size(); ++index) {
      personal_[index] = world_.graph().is_personal(index);
    }
  }
  std::erase_if(feeds_, [&](const Feed& feed) {
    const Listing& other = feed.peer->listing;
    return has_new_policy || !is_neighbour(*feed.peer) || other.run.epoch != feed.epoch ||
           other.border != feed.border;
  });
  for (const auto& [store, peer] : directory_.peers()) {
    if (is_neighbour(peer) && std::ranges::count(feeds_, &peer, &Feed::peer) == 0) {
      feeds_.push_back({.peer = &peer,
                        .epoch = peer.listing.run.epoch,
                        .zone = peer.listing.info.zone.value_or(Zone{}),
                        .border = peer.listing.border,
                        .whole_frame = context_.now});
    }
  }
  bool any_whole = false;
  for (Feed& feed : feeds_) {
    if (feed.whole_frame == context_.now) {
      feed.has.clear();
      any_whole = true;
    }
    feed.has.resize(world_.actors().index_limit());
  }
  return any_whole;
}

void BorderStream::on_resync(const Peer& peer, const Resync& resync) {
  for (Feed& feed : feeds_) {
    if (feed.peer == &peer && feed.whole_frame <= resync.frame) {
      feed.whole_frame = context_.now;
    }
  }
}

void BorderStream::follow_veils() {
  const server::Players& players = context_.players.players();
  if (const std::uint64_t changes = players.veil_changes() + claims_.changes();
      std::exchange(veil_changes_, changes) == changes) {
    return;
  }
  std::set<ActorId> veiled = claims_.veiled();
  for (const server::Player& player : players.all()) {
    for (const server::ActorSet* set :
         {&player.viewer_settings.hidden, &player.viewer_settings.paused}) {
      veiled.insert(set->list().begin(), set->list().end());
    }
  }
  std::vector<ActorId> changed;
  std::ranges::set_symmetric_difference(veiled, veiled_, std::back_inserter(changed));
  for (const ActorId actor : changed) {
    open_.push_back(actor.slot);
  }
  veiled_ = std::move(veiled);
}

void BorderStream::send() {
  const bool any_whole = update_feeds();
  if (!feeds_.empty()) {
    visited_at_.resize(world_.actors().index_limit());
    follow_veils();
    for (ActorIndex index = 0; any_whole && index < visited_at_.size(); ++index) {
      visit(index);
    }
    std::ranges::for_each(world_.changes().actors(), [&](ActorIndex index) { visit(index); });
    // Most are far from every border. One that follows another has come or gone with that.
    for (const ActorIndex index : world_.encoder().encoded()) {
      if (std::ranges::any_of(feeds_, [&](const Feed& feed) {
            return feed.has[index] || is_within(feed, index);
          })) {
        visit(index);
      }
    }
    while (!open_.empty()) {
      const ActorIndex index = open_.back();
      open_.pop_back();
      visit(index);
    }
    std::ranges::for_each(feeds_, [&](Feed& feed) { send_frame(feed); });
  }
  heirs_.clear();
}

bool BorderStream::is_public(ActorIndex index) const {
  const server::Actor& actor = world_.actor(index);
  return actor.lifecycle == Lifecycle::replicated && !actor.is_copy() &&
         !personal_[actor.class_index] &&
         !(actor.overridden && veiled_.contains(world_.actors().id(index)));
}

ActorIndex BorderStream::anchor_of(ActorIndex index) const {
  const relevancy::Graph& graph = world_.graph();
  // Parents and dependencies together can make a ring.
  constexpr int most_steps = 1024;
  for (int step = 0; step < most_steps && index != no_actor && is_public(index); ++step) {
    const relevancy::Actor& settings = graph.settings(index);
    const bool has_position = world_.actors().layout_of(index).position.has_value();
    const bool follows = !has_position || graph.needs_dependency(index);
    if (settings.space != 0 ||
        (follows && (settings.dependency == no_actor || !is_public(settings.dependency)))) {
      break;
    }
    if (settings.parent == no_actor && !follows) {
      return index;
    }
    index = settings.parent != no_actor ? settings.parent : settings.dependency;
  }
  return no_actor;
}

bool BorderStream::is_within(const Feed& feed, ActorIndex anchor) const {
  const auto [x, y, z] = world_.graph().position(anchor);
  return is_near(feed.zone, {x, y, z},
                 feed.border + (feed.has[anchor] ? context_.options.slack : 0));
}

void BorderStream::visit(ActorIndex index) {
  if (world_.actor(index).lifecycle >= Lifecycle::torn_off ||
      std::exchange(visited_at_[index], context_.now) == context_.now) {
    return;
  }
  const ActorIndex anchor = anchor_of(index);
  for (Feed& feed : feeds_) {
    const bool had = feed.has[index];
    const bool has = anchor != no_actor && is_within(feed, anchor);
    feed.has[index] = has;
    if (had || has) {
      describe(feed, index, had, has);
    }
    if (had != has) {
      for (const std::span below : {world_.hierarchy().children(index, &Extras::attachment),
                                    world_.graph().dependents(index)}) {
        open_.insert(open_.end(), below.begin(), below.end());
      }
    }
  }
}

bool BorderStream::needs_record(ActorIndex index) const {
  const server::Actor& actor = world_.actor(index);
  const Tick tick = context_.internals.tick();
  return (world_.changes().flags(index) & server::TickChanges::recheck) != 0 ||
         (actor.extras && (actor.extras->attached_at == tick ||
                           actor.extras->subobjects.changed_for(public_rights(actor)) == tick));
}

void BorderStream::describe(Feed& feed, ActorIndex index, bool had, bool has) {
  const server::Actor& actor = world_.actor(index);
  const bool is_reattached = actor.extras && actor.extras->attached_at == context_.internals.tick();
  if (has && (!had || needs_record(index))) {
    add_item(feed.records,
             RecordItem{index, is_reattached && actor.extras->jumped, writer_.write_public(index)});
    add_calls(feed, index);
    return;
  }
  // What the game has done to an actor in the tick that hides it is secret already.
  const auto heir = has ? heirs_.end() : heirs_.find(index);
  if (has || ((actor.lifecycle != Lifecycle::replicated || heir != heirs_.end()) &&
              !veiled_.contains(world_.actors().id(index)))) {
    if (!is_reattached) {
      add_changes(feed, index);
    }
    add_calls(feed, index);
  }
  using Fate = LeaveItem::Fate;
  if (heir != heirs_.end()) {
    add_item(feed.leaves, LeaveItem{index, Fate::handed_over, heir->second});
  } else if (!has) {
    const Fate end = actor.torn ? Fate::torn_off : Fate::destroyed;
    add_item(feed.leaves,
             LeaveItem{index, actor.lifecycle == Lifecycle::replicated ? Fate::out_of_sight : end});
  }
}

void BorderStream::add_changes(Feed& feed, ActorIndex index) {
  const server::Actor& actor = world_.actor(index);
  const server::ObjectStore& store = *world_.actors().stores()[actor.class_index];
  const schema::Rights rights = public_rights(actor);
  const Tick tick = context_.internals.tick();
  fields_.clear();
  for (const auto [declared, sent] : sent_fields_[actor.class_index]) {
    if (store.changed(actor.row, sent) == tick &&
        (store.layout().fields[sent].right & rights) != 0) {
      const schema::Value& field = store.layout().declared[declared];
      fields_.varint(declared);
      writer_.values().write(field, schema::at(store.state(actor.row), field.offset), fields_);
    }
  }
  if (!fields_.bytes().empty()) {
    add_item(feed.changes, ChangeItem{index, fields_.bytes()});
  }
}

void BorderStream::add_calls(Feed& feed, ActorIndex index) {
  const server::Actor& actor = world_.actor(index);
  const server::TickChanges& changes = world_.changes();
  for (std::uint32_t next = actor.first_call; next != server::no_call;
       next = changes.call(next).next) {
    const server::QueuedCall& queued = changes.call(next);
    const schema::CallLayout& call = world_.layout().calls[queued.call];
    const schema::Rights needs =
        queued.needs | schema::right_of(call.options.audience, call.options.audience_number);
    if (call.options.to != To::viewers || (needs & ~public_rights(actor)) != 0) {
      continue;
    }
    // The game's struct is gone, so this reads back what clients are sent.
    wire::BitReader reader(changes.bytes(queued));
    static_cast<void>(protocol::read_message_head(reader, context_.internals.tick()));
    static_cast<void>(protocol::read_call_head(reader, world_.layout(), false));
    const schema::Object arguments(call.object);
    schema::KeepAll resolver;
    schema::decode(call.arguments, reader, arguments.get(), resolver);
    if (reader.ok()) {
      add_item(feed.calls, CallItem{index, queued.subobject, packer_.pack(call, arguments.get())});
    }
  }
}

std::string BorderStream::gone_keys(const Feed& feed, bool all) const {
  const server::PlacedActors& placed = world_.placed();
  wire::Encoder run;
  const auto add = [&](std::uint64_t key) {
    const auto& [position, space, class_index, is_saved] = placed.site(key);
    const Point point{position.x, position.y, position.z};
    if (space == 0 && context_.zone && contains(*context_.zone, point) &&
        is_near(feed.zone, point, feed.border)) {
      add_item(run, GoneItem{key,
                             class_index == server::PlacedActors::any_class
                                 ? ""
                                 : world_.layout().classes[class_index].name,
                             position});
    }
  };
  if (all) {
    std::ranges::for_each(placed.gone(), add);
  }
  for (const server::PlacedActors::Change& change : placed.changes()) {
    if (!all && placed.gone().contains(change.key)) {
      add(change.key);
    }
  }
  return take_text(run);
}

void BorderStream::send_frame(Feed& feed) {
  const bool is_whole = feed.whole_frame == context_.now;
  Frame frame{.number = context_.now,
              .is_whole = is_whole,
              .records = take_text(feed.records),
              .changes = take_text(feed.changes),
              .calls = take_text(feed.calls),
              .leaves = take_text(feed.leaves),
              .gone_keys = gone_keys(feed, is_whole)};
  if (is_whole) {
    frame.level = link::fingerprint(wire::as_bytes(context_.internals.level()));
    for (const std::uint64_t key : context_.saving.own_shapes) {
      frame.shapes.emplace_back(wire::as_text(context_.saving.shapes.find(key)->bytes));
    }
  }
  post_.send(feed.peer->store(), std::move(frame));
}

bool BorderStream::streams(const Peer& peer, ActorIndex index) const {
  const auto feed = std::ranges::find(feeds_, &peer, &Feed::peer);
  return feed != feeds_.end() && index < feed->has.size() && feed->has[index];
}

std::size_t BorderStream::count(const Peer& peer) const {
  const auto feed = std::ranges::find(feeds_, &peer, &Feed::peer);
  return feed == feeds_.end() ? 0 : static_cast<std::size_t>(std::ranges::count(feed->has, true));
}

}  // namespace throng::cluster
