#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include <fmt/format.h>

#include <throng/error.hpp>

#include "tools/schema/generators.hpp"

// NOLINTBEGIN(misc-no-recursion): as deep as the file, whose depth has a limit.
namespace throng::tools {
namespace {

struct CsharpType {
  std::string name{};
  std::size_t size = 0;
  std::size_t alignment = 8;
  std::string field_type = "Struct";
};

/// In the order of ValueType, up to `asset`.
CsharpType plain_csharp_type(ValueType type) {
  const auto types = std::to_array<CsharpType>({{"bool", 1, 1, "Bool"},
                                                {"sbyte", 1, 1, "Int8"},
                                                {"byte", 1, 1, "Uint8"},
                                                {"short", 2, 2, "Int16"},
                                                {"ushort", 2, 2, "Uint16"},
                                                {"int", 4, 4, "Int32"},
                                                {"uint", 4, 4, "Uint32"},
                                                {"long", 8, 8, "Int64"},
                                                {"ulong", 8, 8, "Uint64"},
                                                {"float", 4, 4, "Float"},
                                                {"double", 8, 8, "Double"},
                                                {"Throng.Vec3", 12, 4, "Vec3"},
                                                {"Throng.Vec3Double", 24, 8, "Vec3Double"},
                                                {"Throng.Quat", 16, 4, "Quat"},
                                                {"Throng.QuatDouble", 32, 8, "QuatDouble"},
                                                {"Throng.Bytes", 16, 8, "String"},
                                                {"Throng.Bytes", 16, 8, "Bytes"},
                                                {"Throng.Actor", 12, 4, "Actor"},
                                                {"Throng.Actor", 12, 4, "Subobject"},
                                                {"uint", 4, 4, "Asset"}});
  return type == ValueType::custom ? CsharpType{"Throng.Bytes", 16, 8, "Custom"}
                                   : types.at(static_cast<std::size_t>(type));
}

/// JSON's escapes are C#'s too.
std::string csharp_literal(const SchemaJson& value) {
  return value.dump(-1, ' ', true);
}

/// ", Member = value" for each of these keys that `json` has. A key that names an enum has its
/// words as values.
std::string csharp_options(const SchemaJson& json, const std::map<std::string, std::string>& keys) {
  std::string text;
  for (const auto& [key, type] : keys) {
    if (json.contains(key)) {
      const bool is_range = json.value("codec", "") == "range" && (key == "min" || key == "max");
      text += fmt::format(" {}{} = {},", is_range ? "Range" : "", Identifiers().claim(key),
                          type.empty() ? csharp_literal(json.at(key))
                                       : "Throng." + type + '.' +
                                             Identifiers().claim(json.at(key).get<std::string>()));
    }
  }
  return text;
}

class CsharpWriter {
 public:
  void add_class(const SchemaJson& entry) {
    Record record = entry.contains("extends") ? classes_.at(entry.at("extends")) : Record{};
    std::string options =
        entry.contains("extends") ? " Base = schema.Key<" + record.type.name + ">()," : "";
    options += flags(entry, {{"subobject", "IsSubobject"},
                             {"takes_input", "TakesInput"},
                             {"predictable", "Predictable"}});
    if (entry.contains("interpolated")) {
      const double seconds = entry.at("interpolated").at("extrapolation_seconds");
      options += fmt::format(" Interpolated = true, ExtrapolationSeconds = {},{}",
                             seconds == 0 ? -1 : seconds,
                             flags(entry.at("interpolated"), {{"delay_events", "DelayEvents"}}));
    }
    options += csharp_options(entry, {{"rewind_seconds", ""}});
    declare(record, entry.at("name"), entry.at("fields"), "AddClass",
            fmt::format(", new Throng.ClassOptions {{{} }}", options));
    classes_[entry.at("name")] = std::move(record);
  }

  void add_call(const SchemaJson& call) {
    Record record;
    const std::string options = fmt::format(
        ", new Throng.CallOptions {{{}{} }}",
        csharp_options(call, {{"to", "To"}, {"audience", "Audience"}, {"audience_number", ""}}),
        call.at("reliable") ? "" : " Unreliable = true,");
    declare(record, call.at("name"), call.at("fields"), call.at("input") ? "AddInput" : "AddCall",
            call.at("input") ? "" : options);
    for (const SchemaJson& target : call.at("on")) {
      statement(
          fmt::format("SetCallOn<{}, {}>()", record.type.name, classes_.at(target).type.name));
    }
    for (const char* flag : {"finite", "from_viewers"}) {
      if (call.at(flag)) {
        statement(fmt::format("SetCall{}<{}>()", Identifiers().claim(flag), record.type.name));
      }
    }
  }

  void add_channel(const SchemaJson& channel) {
    statement(fmt::format("AddChannel({}, new Throng.ChannelOptions {{{} Unreliable = {} }})",
                          csharp_literal(channel.at("name")),
                          csharp_options(channel, {{"share", ""}}),
                          !channel.at("reliable").get<bool>()));
  }

  [[nodiscard]] std::string finish(const SchemaJson& game) const {
    return fmt::format(
        R"(// <auto-generated>Written by `throng schema`. Write it again, and do not edit it.</auto-generated>
using System.Runtime.InteropServices;

namespace {}
{{
{}    public static class GameSchema
    {{
        public static Throng.Schema Create()
        {{
            var schema = new Throng.Schema({});
{}            return schema;
        }}
    }}
}}
)",
        Identifiers({"Throng", "System"}).claim(game.get<std::string>()), structs_,
        csharp_literal(game), statements_);
  }

 private:
  struct Member {
    std::string name{};
    CsharpType type{};
    std::size_t offset = 0;
  };
  struct Record {
    CsharpType type{};
    std::vector<Member> members{};
  };

  static std::string flags(const SchemaJson& json,
                           const std::map<std::string, std::string>& members) {
    std::string text;
    for (const auto& [key, member] : members) {
      text += json.value(key, false) ? fmt::format(" {} = true,", member) : "";
    }
    return text;
  }

  void statement(const std::string& call) {
    statements_ += fmt::format("            schema.{};\n", call);
  }

  /// Adds the fields to those that `record` has inherited, and declares it after the structs that
  /// it holds.
  void declare(Record& record, const std::string& name, const SchemaJson& fields,
               const char* function, const std::string& options) {
    record.type.name = names_.claim(name);
    std::vector<std::string> additions;
    for (const SchemaJson& field : fields) {
      if (has_c_type(field)) {
        additions.push_back(add_member(record, field));
      }
    }
    record.type.size = std::max<std::size_t>(8, (record.type.size + 7) / 8 * 8);
    structs_ += fmt::format(
        "    [StructLayout(LayoutKind.Explicit, Size = {})]\n    public struct {}\n    {{\n",
        record.type.size, record.type.name);
    Identifiers members({record.type.name, "Equals", "GetHashCode", "GetType", "ToString",
                         "MemberwiseClone", "ReferenceEquals"});
    for (const Member& member : record.members) {
      structs_ += fmt::format("        [FieldOffset({})] public {} {};\n", member.offset,
                              member.type.name, members.claim(member.name));
    }
    structs_ += "    }\n\n";
    statement(fmt::format("{}<{}>({}{})", function, record.type.name,
                          csharp_literal(name.substr(0, 64)), options));
    std::ranges::for_each(additions, [&](const std::string& call) { statement(call); });
  }

  /// Returns the call that declares it.
  std::string add_member(Record& record, const SchemaJson& field) {
    const SchemaJson& value = field.contains("item") ? field.at("item") : field;
    std::string options = csharp_options(value, {{"codec", "Codec"},
                                                 {"min", ""},
                                                 {"max", ""},
                                                 {"precision", ""},
                                                 {"bits", ""},
                                                 {"max_bytes", ""}});
    options += csharp_options(field, {{"audience", "Audience"},
                                      {"audience_number", ""},
                                      {"notify", "Notify"},
                                      {"max_items", ""}});
    CsharpType type;
    if (type_of(value) == ValueType::structure) {
      Record inner;
      declare(inner, record.type.name + Identifiers().claim(field.at("name").get<std::string>()),
              value.at("fields"), "AddStruct", "");
      type = inner.type;
      options += " Structure = schema.Key<" + type.name + ">(),";
    } else {
      type = plain_csharp_type(type_of(value));
    }
    if (field.contains("item")) {
      options += type_of(field) == ValueType::array ? " Container = Throng.Container.Array,"
                                                    : " Container = Throng.Container.Optional,";
      type = {"Throng.Items<" + type.name + '>', 16, 8, type.field_type};
    }
    const std::size_t offset =
        (record.type.size + type.alignment - 1) / type.alignment * type.alignment;
    record.members.push_back({field.at("name"), type, offset});
    record.type.size = offset + type.size;
    return fmt::format(
        "AddField<{}>({}, Throng.FieldType.{}, {}, new Throng.FieldOptions {{{} }}{})",
        record.type.name, csharp_literal(field.at("name")), type.field_type, offset, options,
        value.contains("custom_name") ? ", " + csharp_literal(value.at("custom_name")) : "");
  }

  Identifiers names_{{"Throng", "System", "GameSchema", "StructLayout", "LayoutKind", "FieldOffset",
                      // These are the package's own, and a game uses both namespaces.
                      "Actor", "Player", "Event", "Pose", "Client", "Server", "Schema", "Status",
                      "Bytes", "Flag", "Container", "Audience", "Search", "Found", "Vec3", "Quat",
                      "Viewpoint", "Notify", "Tickets"}};
  std::map<std::string, Record> classes_;
  std::string structs_;
  std::string statements_;
};

}  // namespace

std::string to_csharp(const SchemaJson& schema) {
  CsharpWriter writer;
  std::ranges::for_each(schema.at("classes"),
                        [&](const SchemaJson& entry) { writer.add_class(entry); });
  std::ranges::for_each(schema.at("calls"), [&](const SchemaJson& call) { writer.add_call(call); });
  std::ranges::for_each(schema.at("channels"),
                        [&](const SchemaJson& channel) { writer.add_channel(channel); });
  return writer.finish(schema.at("game"));
}

}  // namespace throng::tools
// NOLINTEND(misc-no-recursion)
