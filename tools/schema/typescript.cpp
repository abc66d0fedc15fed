#include <map>

#include <fmt/format.h>

#include "tools/schema/generators.hpp"

// NOLINTBEGIN(misc-no-recursion): as deep as the file, whose depth has a limit.
namespace throng::tools {
namespace {

std::string typescript_members(const SchemaJson& fields, const std::string& indent);

std::string typescript_type(const SchemaJson& value, const std::string& indent) {
  switch (type_of(value)) {
    case ValueType::boolean:
      return "boolean";
    case ValueType::int64:
    case ValueType::uint64:
      return "bigint";
    case ValueType::vector32:
    case ValueType::vector64:
      return "throng.Vec3";
    case ValueType::quaternion32:
    case ValueType::quaternion64:
      return "throng.Quat";
    case ValueType::string:
      return "string";
    case ValueType::bytes:
    case ValueType::custom:
      return "Uint8Array";
    case ValueType::actor:
      return "throng.Actor";
    case ValueType::subobject:
      return "throng.Subobject";
    case ValueType::structure:
      return typescript_members(value.at("fields"), indent);
    case ValueType::optional:
      return typescript_type(value.at("item"), indent) + " | undefined";
    case ValueType::array:
      return typescript_type(value.at("item"), indent) + "[]";
    default:
      return "number";
  }
}

std::string typescript_members(const SchemaJson& fields, const std::string& indent) {
  std::string text = "{\n";
  for (const SchemaJson& field : fields) {
    const std::string name = field.at("name").dump(-1, ' ', true);
    text += has_c_type(field)
                ? fmt::format("{}  {}: {};\n", indent, name, typescript_type(field, indent + "  "))
                : fmt::format("{}  // {} is left out: it has one container in another.\n", indent,
                              name);
  }
  return text + indent + '}';
}

}  // namespace

std::string to_typescript(const SchemaJson& schema) {
  std::string text =
      "// Written by `throng schema`. Write it again, and do not edit it.\nimport type * as throng "
      "from \"throng\";\n";
  Identifiers names({"Types", "Uint8Array"});
  std::map<std::string, std::string> classes;
  std::map<std::string, std::string> groups;
  const auto declare = [&](const SchemaJson& record, const std::string& group) {
    const std::string name = names.claim(record.at("name").get<std::string>());
    const std::string base =
        record.contains("extends") ? " extends " + classes.at(record.at("extends")) : "";
    text += fmt::format("\nexport interface {}{} {}\n", name, base,
                        typescript_members(record.at("fields"), ""));
    groups[group] += fmt::format("    {}: {};\n", record.at("name").dump(), name);
    return name;
  };
  for (const SchemaJson& entry : schema.at("classes")) {
    classes[entry.at("name")] = declare(entry, "classes");
  }
  for (const SchemaJson& call : schema.at("calls")) {
    declare(call, call.at("input")            ? "inputs"
                  : call.at("to") == "server" ? "serverCalls"
                                              : "clientCalls");
  }
  for (const SchemaJson& channel : schema.at("channels")) {
    groups["channels"] += fmt::format("    {}: Uint8Array;\n", channel.at("name").dump());
  }
  text += "\nexport type Types = {\n";
  for (const char* group : {"classes", "inputs", "serverCalls", "clientCalls", "channels"}) {
    text += fmt::format("  {}: {{\n{}  }};\n", group, groups[group]);
  }
  return text +
         fmt::format("}};\n\nexport const schema: throng.Schema<Types> = {};\n", schema.dump(2));
}

}  // namespace throng::tools
// NOLINTEND(misc-no-recursion)
