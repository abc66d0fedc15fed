#include <optional>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "cli/commands.hpp"
#include "cli/flags.hpp"
#include "host/config/text_file.hpp"
#include "host/store/store_report.hpp"

namespace throng::cli {
namespace {

using host::StoreReport;

void add_store_file(Command& command, std::optional<std::string>& file) {
  add_string(command, {.name = "FILE", .help = "The store", .required = true}, file);
}

std::string class_counts(const StoreReport::Classes& classes) {
  std::string text;
  for (const auto& [name, count] : classes) {
    text += fmt::format("{}{} {}", text.empty() ? "" : ", ", count, host::on_one_line(name));
  }
  return text.empty() ? "no actors" : text;
}

std::string store_summary(const StoreReport& report) {
  return fmt::format("{} actors, after {} saves", report.actors, report.saves);
}

struct ListWorldCommand {
  std::optional<std::string> file{};
  bool json = false;

  void describe(Command& command) {
    add_store_file(command, file);
    add_switch(command, "--json", "Print it as JSON", json);
  }

  [[nodiscard]] ExitStatus run() const {
    const StoreReport report = host::examine_store(file.value_or(""));
    json ? print_json(report) : print_text(report);
    return ExitStatus::fine;
  }

  static void print_text(const StoreReport& report) {
    fmt::print("\"{}\", format {}: {} and {:.0f} s of play\n", host::on_one_line(report.game),
               report.version, store_summary(report), report.seconds_run);
    for (const auto& [name, level] : report.levels) {
      fmt::print("level \"{}\": {}; {} placed actors are gone\n", host::on_one_line(name),
                 class_counts(level.actors), level.placed_gone);
    }
    for (const auto& [name, classes] : report.users) {
      fmt::print("user \"{}\": {}\n", host::on_one_line(name), class_counts(classes));
    }
  }

  static void print_json(const StoreReport& report) {
    Json levels = Json::array();
    for (const auto& [name, level] : report.levels) {
      levels.push_back(
          {{"name", name}, {"actors", level.actors}, {"placed_gone", level.placed_gone}});
    }
    Json users = Json::array();
    for (const auto& [name, classes] : report.users) {
      users.push_back({{"id", name}, {"actors", classes}});
    }
    const Json all{{"game", report.game},     {"format", report.version},
                   {"saves", report.saves},   {"seconds_run", report.seconds_run},
                   {"actors", report.actors}, {"levels", levels},
                   {"users", users}};
    fmt::print("{}\n", all.dump(2, ' ', false, Json::error_handler_t::replace));
  }
};

struct CheckWorldCommand {
  std::optional<std::string> file{};

  void describe(Command& command) { add_store_file(command, file); }

  [[nodiscard]] ExitStatus run() const {
    const std::string path = file.value_or("");
    fmt::print("{} is sound: {}\n", host::on_one_line(path),
               store_summary(host::examine_store(path)));
    return ExitStatus::fine;
  }
};

struct BackUpWorldCommand {
  std::optional<std::string> file{};
  std::optional<std::string> copy{};

  void describe(Command& command) {
    add_store_file(command, file);
    add_string(command, {.name = "COPY", .help = "A new file", .required = true}, copy);
  }

  [[nodiscard]] ExitStatus run() const {
    const std::string path = copy.value_or("");
    fmt::print("{} has {}\n", host::on_one_line(path),
               store_summary(host::back_up_store(file.value_or(""), path)));
    return ExitStatus::fine;
  }
};

}  // namespace

void add_world(Command& root) {
  Command world{.name = "world", .help = "List, check or back up a store, even while it is in use"};
  add_command<ListWorldCommand>(world, "list", "Count its actors, by level, user and class");
  add_command<CheckWorldCommand>(world, "check", "Read all of it, and say whether it is damaged");
  add_command<BackUpWorldCommand>(world, "backup", "Check it, and copy it as of one save");
  root.subcommands.push_back(std::move(world));
}

}  // namespace throng::cli
