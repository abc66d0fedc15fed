#include "host/store/store_report.hpp"

#include "host/store/world_file.hpp"

namespace throng::host {

StoreReport examine_store(const std::string& path) {
  const WorldFile file(path, Database::Access::read);
  StoreReport report{.version = file.head().version,
                     .game = file.head().game,
                     .saves = file.head().saves,
                     .seconds_run = static_cast<double>(file.head().clock_ms) / 1000};
  server::Shapes shapes;
  file.read_shapes(shapes);
  file.check([&](const server::StoreChange& actor, const server::SavedActor& saved) {
    ++report.actors;
    ++(actor.user.empty() ? report.levels[std::string(actor.level)].actors
                          : report.users[std::string(actor.user)])[shapes[saved.shape].name];
  });
  for (const auto& [level, count] : file.count_gone()) {
    report.levels[level].placed_gone = count;
  }
  return report;
}

StoreReport back_up_store(const std::string& path, const std::string& copy) {
  WorldFile file(path, Database::Access::read);
  file.check([](const server::StoreChange&, const server::SavedActor&) {});
  file.back_up(copy);
  return examine_store(copy);
}

}  // namespace throng::host
