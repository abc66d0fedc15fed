#include "tests/engine/simulation/game.hpp"

namespace throng::test::game {

Schema make_schema() {
  Schema schema("simulation");
  const Range tick{.min = 0, .max = std::int64_t{1} << 40};
  const auto item = Struct<Item>().field("kind", &Item::kind).field("maker", &Item::maker);
  schema.actor<Unit>("unit")
      .position(&Unit::position, {.precision = 0.25})
      .field("stamp", &Unit::stamp, tick, {.notify = true})
      .field("twin", &Unit::twin)
      .field("for_owner", &Unit::for_owner, tick, {.audience = Audience::owner})
      .field("for_team", &Unit::for_team, tick, {.audience = Audience::team})
      .field("for_members", &Unit::for_members, tick, {.audience = Audience::members})
      .field("when_switched", &Unit::when_switched, tick, {.audience = Audience::switched})
      .field("text", &Unit::text, Text{4000})
      .field("items", &Unit::items, item, {.notify = true, .max_items = 400})
      .field("target", &Unit::target, {}, {.notify = true})
      .field("skin", &Unit::skin)
      .field("charge", &Unit::charge, Range{-5, 5})
      .archetype("veteran", Unit{.text = "veteran", .charge = 3});
  schema.subobject<Part>("part")
      .field("stamp", &Part::stamp, tick)
      .field("for_owner", &Part::for_owner, tick, {.audience = Audience::owner});
  schema.call<Order>("order").field("number", &Order::number).field("about", &Order::about);
  schema.call<Whisper>("whisper", {.to = To::owner}).field("number", &Whisper::number);
  schema.call<Notice>("notice", {.to = To::viewers})
      .field("number", &Notice::number)
      .field("about", &Notice::about);
  schema.call<Spark>("spark", {.to = To::viewers, .reliable = false})
      .field("number", &Spark::number);
  schema.channel("bulk", {.share = 0.2});
  schema.channel("voice", {.reliable = false});
  return schema;
}

Policy make_policy() {
  return {.nodes = {{"world", {.cell_size = 20}}, {"squad", {.kind = NodeKind::team}}},
          .classes = {{"unit",
                       {.nodes = {"world", "squad"},
                        .cull_distance = cull_distance,
                        .leave_margin = leave_margin,
                        .rate = {{.distance = 10, .hz = 30}, {.distance = 40, .hz = 8}}}}}};
}

}  // namespace throng::test::game
