#include <span>

#include <nlohmann/json.hpp>

#include <throng/error.hpp>
#include <throng/host/schema_file.hpp>

#include "engine/schema/layout.hpp"
#include "host/config/schema_words.hpp"

// NOLINTBEGIN(misc-no-recursion): values nest as deep as their schema, which has a limit.
namespace throng::host {
namespace {

using SchemaJson = nlohmann::ordered_json;

SchemaJson fields_json(std::span<const schema::Value> fields);

void add_codec(const schema::Value& value, SchemaJson& json) {
  using schema::Coding;
  if (value.coding == Coding::range) {
    json.update({{"codec", "range"}, {"min", value.min}, {"max", value.max}});
  } else if (value.coding == Coding::quantized) {
    json.update({{"codec", "quantized"},
                 {"min", value.low},
                 {"max", value.high},
                 {"precision", value.step}});
  } else if (value.coding == Coding::angle || value.coding == Coding::rotation) {
    json.update(
        {{"codec", value.coding == Coding::angle ? "angle" : "rotation"}, {"bits", value.max}});
  } else if (value.coding == Coding::position) {
    json.update({{"codec", "position"}, {"precision", value.step}});
  } else if (value.coding == Coding::text || value.coding == Coding::blob ||
             value.coding == Coding::custom) {
    json["max_bytes"] = value.max;
  }
  if (value.coding == Coding::custom) {
    json["custom_name"] = value.codec_name;
  }
}

void add_type(const schema::Value& value, SchemaJson& json) {
  json["type"] = type_words.at(static_cast<std::size_t>(value.type));
  if (value.type == ValueType::structure) {
    json["fields"] = fields_json(value.parts);
  } else if (value.type == ValueType::array || value.type == ValueType::optional) {
    json["max_items"] = value.max;
    add_type(value.parts[0], json["item"]);
  } else {
    add_codec(value, json);
  }
}

void add_audience(Audience audience, unsigned number, SchemaJson& json) {
  if (audience != Audience::all) {
    json["audience"] = to_string(audience);
  }
  if (number != 0) {
    json["audience_number"] = number;
  }
}

SchemaJson fields_json(std::span<const schema::Value> fields) {
  SchemaJson list = SchemaJson::array();
  for (const schema::Value& field : fields) {
    SchemaJson& json = list.emplace_back(SchemaJson{{"name", field.name}});
    add_type(field, json);
    add_audience(field.audience, field.audience_number, json);
    if (field.notify || field.notify_always) {
      json["notify"] = field.notify_always ? "always" : "on_change";
    }
  }
  return list;
}

SchemaJson class_json(const schema::ClassLayout& entry, const schema::ClassLayout& base) {
  SchemaJson json{{"name", entry.name}};
  const auto flag = [&](const char* name, bool set) {
    if (set) {
      json[name] = true;
    }
  };
  if (entry.base) {
    json["extends"] = base.name;
  }
  flag("subobject", entry.is_subobject);
  flag("takes_input", entry.last_input && !base.last_input);
  flag("predictable", entry.prediction && !base.prediction);
  if (entry.motion) {
    const InterpolationOptions options = entry.interpolation.value_or(InterpolationOptions{});
    json["interpolated"] = {{"extrapolation_seconds", options.extrapolation_seconds},
                            {"delay_events", options.delay_events}};
  }
  if (entry.rewind) {
    json["rewind_seconds"] = entry.rewind->max_seconds;
  }
  std::vector<schema::Value> own;
  for (auto index = static_cast<std::uint32_t>(base.fields.size()); index < entry.fields.size();
       ++index) {
    if (index != entry.motion && index != entry.last_input && index != entry.prediction) {
      own.push_back(entry.fields[index]);
    }
  }
  json["fields"] = fields_json(own);
  return json;
}

SchemaJson call_json(const schema::CallLayout& call, const schema::Layout& layout) {
  SchemaJson json{{"name", call.name},
                  {"to", to_string(call.options.to)},
                  {"reliable", call.options.reliable},
                  {"input", call.is_input},
                  {"from_viewers", call.from_viewers},
                  {"finite", call.finite},
                  {"on", SchemaJson::array()}};
  for (std::size_t index = 0; index < call.targets.size(); ++index) {
    if (call.targets[index]) {
      json["on"].push_back(layout.classes[index].name);
    }
  }
  add_audience(call.options.audience, call.options.audience_number, json);
  json["fields"] = fields_json(call.arguments.parts);
  return json;
}

}  // namespace

std::string schema_json(const Schema& schema) {
  const schema::Layout layout = schema::compile(detail::info_of(schema));
  SchemaJson json{{"version", schema_file_version},
                  {"game", layout.game},
                  {"classes", SchemaJson::array()},
                  {"calls", SchemaJson::array()},
                  {"channels", SchemaJson::array()}};
  const schema::ClassLayout no_base;
  for (const schema::ClassLayout& entry : layout.classes) {
    json["classes"].push_back(
        class_json(entry, entry.base ? layout.classes[*entry.base] : no_base));
  }
  for (const schema::CallLayout& call : layout.calls) {
    json["calls"].push_back(call_json(call, layout));
  }
  for (const schema::ChannelLayout& channel : layout.channels) {
    json["channels"].push_back({{"name", channel.name},
                                {"reliable", channel.options.reliable},
                                {"share", channel.options.share}});
  }
  try {
    return json.dump(2) + '\n';
  } catch (const SchemaJson::type_error&) {
    throw Error("a name in the schema is not UTF-8, so JSON cannot hold it");
  }
}

}  // namespace throng::host
// NOLINTEND(misc-no-recursion)
