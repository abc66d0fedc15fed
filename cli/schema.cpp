#include <array>

#include <fmt/format.h>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "tools/schema/schema_tool.hpp"

namespace throng::cli {
namespace {

struct SchemaCommand {
  std::string source{};
  std::string ticket{};
  tools::SchemaLanguage language = tools::SchemaLanguage::json;

  void describe(Command& command) {
    constexpr std::array<std::string_view, 3> languages{"json", "typescript", "csharp"};
    add_string(command,
               {.name = "SOURCE",
                .help = "A file from a game's --print-schema, or a server that allows tools",
                .required = true},
               source);
    add_choice<tools::SchemaLanguage>(
        command, {"--to", "LANGUAGE", "json (the default), typescript or csharp"}, language,
        languages);
    add_string(command, {"--ticket", "TICKET", "For a server that needs one"}, ticket);
  }

  [[nodiscard]] ExitStatus run() const {
    fmt::print("{}", tools::translate_schema(source, ticket, language));
    return ExitStatus::fine;
  }
};

}  // namespace

void add_schema(Command& root) {
  add_command<SchemaCommand>(root, "schema", "Write a game's schema as JSON, TypeScript or C#");
}

}  // namespace throng::cli
