#include "tools/schema/schema_tool.hpp"

#include <filesystem>
#include <fstream>

#include <fmt/format.h>

#include <throng/host/schema_file.hpp>

#include "bench/harness/swarm_run.hpp"
#include "engine/client/connection/schema_fetch.hpp"
#include "host/config/schema_words.hpp"
#include "host/config/text_file.hpp"
#include "tools/schema/generators.hpp"

namespace throng::tools {
namespace {

SchemaJson schema_of_server(const std::string& address, const std::string& ticket) {
  const bench::BotsOptions options = bench::bots_for(address);
  const auto clock = std::make_shared<io::SystemClock>();
  client::SchemaFetch fetch(options.server, ticket, 10,
                            bench::bot_environment(options, clock, {}, 0));
  std::optional<client::FetchResult> result;
  while (!(result = fetch.poll())) {
    clock->sleep_until(clock->now() + std::chrono::milliseconds(10));
  }
  if (!result->game) {
    throw Error(fmt::format(
        "{}: {}", to_string(result->reason),
        result->reason == CloseReason::wrong_game ? "set server.allow_tools there" : result->text));
  }
  // The wire does not say which calls are from viewers, and it is the server that judges each.
  SchemaJson schema = SchemaJson::parse(host::schema_json(result->game->schema));
  for (SchemaJson& call : schema["calls"]) {
    call["from_viewers"] = call["to"] == "server" && !call["input"];
  }
  return schema;
}

SchemaJson schema_of_file(const std::string& path) {
  const auto refuse_depth = [](int depth, SchemaJson::parse_event_t /*event*/,
                               const SchemaJson& /*parsed*/) {
    if (depth > 64) {
      throw Error("it is nested more deeply than any schema");
    }
    return true;
  };
  std::ifstream file(path, std::ios::binary);
  if (!file || std::filesystem::is_directory(path)) {
    throw Error("there is no such file to read; give one, or a server's HOST:PORT");
  }
  SchemaJson schema = SchemaJson::parse(file, refuse_depth);
  if (schema.at("version") != host::schema_file_version) {
    throw Error(fmt::format("it has version {}, and this build reads {}",
                            schema.at("version").dump(), host::schema_file_version));
  }
  return schema;
}

}  // namespace

std::string translate_schema(const std::string& source, const std::string& ticket,
                             SchemaLanguage language) {
  const auto failure = [&](const std::string& problem) {
    return Error(host::on_one_line(source + ": " + problem));
  };
  try {
    const bool is_file = source.find(':') == std::string::npos || std::filesystem::exists(source);
    const SchemaJson schema = is_file ? schema_of_file(source) : schema_of_server(source, ticket);
    const std::string typescript = to_typescript(schema);  // It checks the JSON too.
    return language == SchemaLanguage::json     ? schema.dump(2) + '\n'
           : language == SchemaLanguage::csharp ? to_csharp(schema)
                                                : typescript;
  } catch (const SchemaJson::exception& error) {
    throw failure(std::string("it is not what --print-schema writes: ") + error.what());
  } catch (const std::out_of_range&) {
    throw failure("it names a class that it has not declared before");
  } catch (const Error& error) {
    throw failure(error.what());
  }
}

}  // namespace throng::tools
