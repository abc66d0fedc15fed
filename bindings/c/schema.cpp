// throng_schema_*. What the engine can check is left to it, when a client or server is made.
#include <map>
#include <memory>
#include <utility>

#include "bindings/c/boundary.hpp"
#include "bindings/c/field_options.hpp"
#include "bindings/c/key_registry.hpp"
#include "engine/schema/dynamic_layout.hpp"

using namespace throng;
using namespace throng::capi;

namespace {

constexpr std::uint64_t max_record_bytes = std::uint64_t{1} << 24U;

/// A class, call, input or struct while it is being declared.
struct Record {
  StructInfo whole{};  ///< With the fields and defaults that it inherits.
  std::size_t inherited = 0;
  bool in_use = false;
};

/// A default object of one record, with a layout that is compiled for that record alone.
struct Sample {
  schema::ClassLayout layout;
  std::shared_ptr<void> object;

  explicit Sample(const StructInfo& whole)
      : layout(std::move(schema::compile({.classes = {{.state = whole}}}).classes[0])),
        object(schema::make_shared_object(layout.object)) {}
};

NamedValue named(const std::string& name, detail::TypeKey type, std::shared_ptr<const void> value) {
  return detail::Access::make<NamedValue>(
      detail::ErasedValue{.name = name, .key = type, .value = std::move(value)});
}

template <class Items>
std::uint32_t count_of(const Items& items) {
  return static_cast<std::uint32_t>(items.size());
}

}  // namespace

struct throng_schema {  // NOLINT(readability-identifier-naming)
  SchemaInfo info;      ///< Without the structs of classes and calls, which are in `records`.
  KeyRegistry keys;
  std::map<throng_key, Record> records;

  throng_key add_record(Kind kind, const char* name, std::uint64_t size, std::uint32_t index,
                        throng_key base = 0) {
    Entry entry{.kind = kind, .name = std::string(text_of(name, "name")), .index = index};
    Record record;
    if (base != 0) {
      entry.c_layout = keys.find(base, {Kind::object_class}).c_layout;
      record = {.whole = records[base].whole, .inherited = entry.c_layout.parts.size()};
    }
    if (size < entry.c_layout.size || size > max_record_bytes) {
      refuse(describe(entry) + " must have from " + std::to_string(entry.c_layout.size) + " to " +
             std::to_string(max_record_bytes) + " bytes, not " + std::to_string(size));
    }
    if (base != 0) {
      records[base].in_use = true;
    }
    entry.c_layout.size = static_cast<std::size_t>(size);
    record.whole.name = entry.name;
    records[keys.next_key()] = std::move(record);
    return keys.add(std::move(entry));
  }

  Record& open_record(throng_key key) {
    const Entry& entry =
        keys.find(key, {Kind::object_class, Kind::call, Kind::input, Kind::structure});
    if (records[key].in_use) {
      refuse(describe(entry) + " is in use already; give it its fields first, then its defaults");
    }
    return records[key];
  }

  /// The fields of a C struct, each as a value of its own.
  std::vector<NamedValue> values_of(throng_key key, const void* value, std::uint64_t size) {
    const Entry& entry = keys[key];
    check_size(entry, value, size);
    const Sample sample(records[key].whole);
    const auto* const record = static_cast<const std::byte*>(value);
    check_fields(entry.c_layout.parts, sample.layout.declared, record);
    import_fields(entry.c_layout.parts, sample.layout.declared, record, sample.object.get());
    std::vector<NamedValue> values;
    values.reserve(sample.layout.declared.size());
    for (const schema::Value& field : sample.layout.declared) {
      values.push_back(named(field.name,
                             field.is_dynamic ? schema::dynamic_layout_key : field.held_as.key,
                             {sample.object, schema::at(sample.object.get(), field.offset)}));
    }
    return values;
  }

  Field struct_value(throng_key owner, const throng_field_options& options) {
    if (options.structure == 0 || options.structure == owner || options.codec != 0) {
      refuse("THRONG_TYPE_STRUCT needs another struct in options.structure, and no codec");
    }
    const CLayout& c_layout = keys.find(options.structure, {Kind::structure}).c_layout;
    const StructInfo& whole = records[options.structure].whole;
    const Nested codec{.fields = std::make_shared<const std::vector<FieldInfo>>(whole.fields),
                       .defaults = Sample(whole).object};
    return {.info = {.type = ValueType::structure, .codec = codec}, .c_layout = c_layout};
  }

  void check_place(const Entry& record, const std::string& name, std::uint64_t offset,
                   std::size_t size) const {
    const std::string field = "field \"" + name + "\", of " + std::to_string(size) +
                              " bytes at offset " + std::to_string(offset) + ", ";
    if (offset > record.c_layout.size || size > record.c_layout.size - offset) {
      refuse(field + "does not fit in the " + std::to_string(record.c_layout.size) + " of " +
             describe(record));
    }
    for (const CLayout& other : record.c_layout.parts) {
      if (offset < other.offset + other.size && other.offset < offset + size) {
        refuse(field + "overlaps " + describe(keys[other.key]));
      }
    }
  }

  throng_key add_field(throng_key owner, const std::string& name, std::uint32_t type,
                       std::uint64_t offset, const throng_field_options& options) {
    Record& record = open_record(owner);
    if (keys[owner].kind != Kind::object_class &&
        (options.audience != 0 || options.audience_number != 0 || options.notify != 0)) {
      refuse("field \"" + name + "\" of " + describe(keys[owner]) +
             " cannot have an audience or notify: only the fields of a class can");
    }
    const bool is_struct = type == THRONG_TYPE_STRUCT;
    Field field = make_field(
        name, is_struct ? struct_value(owner, options) : plain_value(type, options), options);
    check_place(keys[owner], name, offset, field.c_layout.size);

    if (is_struct) {
      records[options.structure].in_use = true;
    }
    if (const auto* nested = std::get_if<Nested>(&field.info.codec)) {
      record.whole.defaults.push_back(named(name, schema::dynamic_layout_key, nested->defaults));
    }
    field.c_layout.key = keys.add({.kind = Kind::field,
                                   .name = name,
                                   .index = count_of(record.whole.fields),
                                   .owner = owner,
                                   .c_layout = field.c_layout});
    field.c_layout.offset = static_cast<std::size_t>(offset);
    record.whole.fields.push_back(std::move(field.info));
    return keys[owner].c_layout.parts.emplace_back(std::move(field.c_layout)).key;
  }
};

Declared capi::declared_in(const throng_schema* schema) {
  SchemaInfo info = need(schema, "schema").info;
  for (const auto& [key, record] : schema->records) {
    const Entry& entry = schema->keys[key];
    if (entry.kind != Kind::structure) {
      StructInfo& own = entry.kind == Kind::object_class ? info.classes[entry.index].state
                                                         : info.calls[entry.index].arguments;
      own = record.whole;
      own.fields.erase(own.fields.begin(),
                       own.fields.begin() + static_cast<std::ptrdiff_t>(record.inherited));
    }
  }
  return {.keys = schema->keys, .schema = detail::Access::make<Schema>(std::move(info))};
}

throng_status throng_schema_create(const char* game, throng_schema** schema) {
  return guard(__func__, [&] {
    throng_schema*& made = need(schema, "schema");
    made = new throng_schema{.info = {.game = std::string(text_of(game, "game"))}};
  });
}

void throng_schema_free(throng_schema* schema) {
  delete schema;
}

throng_status throng_schema_add_class(throng_schema* schema, const char* name, uint64_t size,
                                      const throng_class_options* options, throng_key* key) {
  return guard(__func__, [&] {
    std::vector<ClassInfo>& classes = need(schema, "schema").info.classes;
    throng_key& made = need(key, "key");
    const auto given = take(options, "options");
    ClassInfo info{.is_subobject = given.is_subobject != 0,
                   .takes_input = given.takes_input != 0,
                   .predictable = given.predictable != 0};
    if (given.interpolated != 0) {
      const double seconds =
          given_or(given.extrapolation_seconds, InterpolationOptions{}.extrapolation_seconds);
      info.interpolation = {.extrapolation_seconds = seconds < 0 ? 0 : seconds,
                            .delay_events = given.delay_events != 0};
    } else if (given.delay_events != 0) {
      refuse("delay_events is only for a class that is interpolated");
    }
    if (given.rewind_seconds != 0) {
      info.rewind = {.max_seconds = given.rewind_seconds};
    }
    made = schema->add_record(Kind::object_class, name, size, count_of(classes), given.base);
    info.base = {given.base == 0 ? 0 : schema->keys[given.base].index + 1};
    classes.push_back(std::move(info));
  });
}

throng_status throng_schema_add_call(throng_schema* schema, const char* name, uint64_t size,
                                     const throng_call_options* options, throng_key* key) {
  return guard(__func__, [&] {
    std::vector<CallInfo>& calls = need(schema, "schema").info.calls;
    throng_key& made = need(key, "key");
    const auto given = take(options, "options");
    const CallOptions own{.to = up_to(To::viewers, given.to, "to"),
                          .reliable = given.unreliable == 0,
                          .audience = up_to(Audience::switched, given.audience, "audience"),
                          .audience_number = audience_number(given.audience_number)};
    made = schema->add_record(Kind::call, name, size, count_of(calls));
    calls.push_back({.options = own});
  });
}

throng_status throng_schema_add_input(throng_schema* schema, const char* name, uint64_t size,
                                      throng_key* key) {
  return guard(__func__, [&] {
    std::vector<CallInfo>& calls = need(schema, "schema").info.calls;
    throng_key& made = need(key, "key");
    made = schema->add_record(Kind::input, name, size, count_of(calls));
    calls.push_back({.options = {.reliable = false}, .is_input = true});
  });
}

throng_status throng_schema_set_call_on(throng_schema* schema, throng_key call,
                                        throng_key class_key) {
  return guard(__func__, [&] {
    const Entry& entry = need(schema, "schema").keys.find(call, {Kind::call, Kind::input});
    const Entry& target = schema->keys.find(class_key, {Kind::object_class});
    schema->info.calls[entry.index].on_classes.push_back({target.index + 1});
  });
}

throng_status throng_schema_set_call_finite(throng_schema* schema, throng_key call) {
  return guard(__func__, [&] {
    const Entry& entry = need(schema, "schema").keys.find(call, {Kind::call, Kind::input});
    schema->info.calls[entry.index].finite = true;
  });
}

throng_status throng_schema_set_call_from_viewers(throng_schema* schema, throng_key call) {
  return guard(__func__, [&] {
    const Entry& entry = need(schema, "schema").keys.find(call, {Kind::call});
    schema->info.calls[entry.index].from_viewers = true;
  });
}

throng_status throng_schema_add_struct(throng_schema* schema, const char* name, uint64_t size,
                                       throng_key* key) {
  return guard(__func__, [&] {
    throng_key& made = need(key, "key");
    made = need(schema, "schema").add_record(Kind::structure, name, size, 0);
  });
}

throng_status throng_schema_add_field(throng_schema* schema, throng_key record, const char* name,
                                      uint32_t type, uint64_t offset,
                                      const throng_field_options* options, throng_key* key) {
  return guard(__func__, [&] {
    const throng_key made = need(schema, "schema")
                                .add_field(record, std::string(text_of(name, "name")), type, offset,
                                           take(options, "options"));
    if (key != nullptr) {
      *key = made;
    }
  });
}

throng_status throng_schema_set_defaults(throng_schema* schema, throng_key record,
                                         const void* value, uint64_t size) {
  return guard(__func__, [&] {
    Record& found = need(schema, "schema").open_record(record);
    found.whole.defaults = schema->values_of(record, value, size);
    found.in_use = true;
  });
}

throng_status throng_schema_add_archetype(throng_schema* schema, throng_key class_key,
                                          const char* name, const void* value, uint64_t size,
                                          throng_key* key) {
  return guard(__func__, [&] {
    const Entry& owner = need(schema, "schema").keys.find(class_key, {Kind::object_class});
    throng_key& made = need(key, "key");
    const std::string own_name(text_of(name, "name"));
    std::vector<ArchetypeInfo>& archetypes = schema->info.classes[owner.index].archetypes;
    archetypes.push_back({.name = own_name, .values = schema->values_of(class_key, value, size)});
    schema->records[class_key].in_use = true;
    made = schema->keys.add({.kind = Kind::archetype,
                             .name = own_name,
                             .index = count_of(archetypes) - 1,
                             .owner = class_key});
  });
}

throng_status throng_schema_add_channel(throng_schema* schema, const char* name,
                                        const throng_channel_options* options, throng_key* key) {
  return guard(__func__, [&] {
    std::vector<ChannelInfo>& channels = need(schema, "schema").info.channels;
    throng_key& made = need(key, "key");
    const auto given = take(options, "options");
    const std::string own_name(text_of(name, "name"));
    made = schema->keys.add({.kind = Kind::channel, .name = own_name, .index = count_of(channels)});
    channels.push_back({.name = own_name,
                        .options = {.reliable = given.unreliable == 0,
                                    .share = given_or(given.share, ChannelOptions{}.share)}});
  });
}
