#include "bench/workloads/churn/pieces.hpp"

#include <algorithm>
#include <span>

namespace throng::bench::churn {
namespace {

constexpr Range any_unit{.min = 0, .max = 1'000'000};
constexpr Range up_to_1000{.min = 0, .max = 1000};

Codec colour_codec() {
  const auto encode = [](const Colour& colour, std::vector<std::byte>& out) {
    for (const std::byte part : colour.parts) {
      out.push_back(part);
    }
  };
  const auto decode = [](std::span<const std::byte> bytes, Colour& colour) {
    if (bytes.size() != colour.parts.size()) {
      return false;
    }
    std::ranges::copy(bytes, colour.parts.begin());
    return true;
  };
  return custom_codec<Colour>("rgb", sizeof(Colour), encode, decode);
}

void add_crate(Schema& schema) {
  ClassBuilder<Crate> crate = schema.actor<Crate>("crate");
  crate.extends<Piece>(piece_class)
      .rotation(&Crate::rotation)
      .field("step", &Crate::step, Exact{}, {.notify_always = true})
      .field("sealed", &Crate::sealed)
      .field("grade", &Crate::grade, Range{.min = 0, .max = 2})
      .field("serial", &Crate::serial)
      .field("mass", &Crate::mass)
      .field("label", &Crate::label, Text{.max_bytes = 40})
      .field("manifest", &Crate::manifest, Blob{.max_bytes = 2000})
      .field("price", &Crate::price, up_to_1000)
      .field("lock", &Crate::lock,
             Struct<Lock>().field("pins", &Lock::pins, up_to_1000).field("maker", &Lock::maker))
      .field("colour", &Crate::colour, colour_codec())
      .field("items", &Crate::items,
             Struct<Item>().field("id", &Item::id).field("count", &Item::count, up_to_1000),
             {.notify = true})
      .field("drift", &Crate::drift, Quantized{.min = -1, .max = 1, .precision = drift_precision})
      .field("heat", &Crate::heat, Quantized{.min = 0, .max = 500, .precision = heat_precision})
      .field("pressure", &Crate::pressure, Range{.min = 0, .max = most_pressure})
      .field("first_step", &Crate::first_step, Exact{}, {.audience = Audience::initial_only})
      .field("model", &Crate::model)
      .field("partner", &Crate::partner, Exact{}, {.notify = true})
      .field("contacts", &Crate::contacts)
      .field("engine", &Crate::engine);
  for (const GuardedField& field : guarded_fields) {
    crate.field(std::string(field.name), field.member, up_to_1000, {.audience = field.audience});
  }

  Crate heavy;
  heavy.class_number = crate_class.number;
  heavy.sealed = true;
  heavy.mass = 900;
  crate.archetype("heavy", heavy);
}

}  // namespace

void add_to(Schema& schema) {
  schema.actor<Piece>("piece")
      .extends<Body>(prop_class)
      .field("unit", &Piece::unit, any_unit)
      .field("life", &Piece::life)
      .field("class_number", &Piece::class_number, Range{.min = 0, .max = 15});
  add_crate(schema);
  for (const char* name : {"rider", "door", "spark"}) {
    schema.actor<Piece>(name).extends<Piece>(piece_class);
  }
  schema.dynamic_actor("sign")
      .position({.precision = position_precision})
      .field<std::uint32_t>("unit", any_unit)
      .field<std::uint64_t>("step");
  schema.subobject<Part>("part").field("audience", &Part::audience).field("wear", &Part::wear);

  schema.call<Bell>("bell", {.to = To::viewers})
      .field("step", &Bell::step)
      .field("partner", &Bell::partner);
  schema.call<Clank>("clank", {.to = To::viewers, .reliable = false, .audience = Audience::team})
      .field("loudness", &Clank::loudness, Quantized{});
  schema.call<Use>("use", {.to = To::server}).field("with", &Use::with);
  schema.call<Used>("used", {.to = To::owner}).field("unit", &Used::unit, any_unit);
  schema.channel("spectator", {.share = 0.01});
}

}  // namespace throng::bench::churn
