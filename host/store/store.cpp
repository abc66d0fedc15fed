#include "host/store/store.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <exception>
#include <filesystem>
#include <optional>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <unistd.h>

#include "engine/server/saving/world_saver.hpp"
#include "host/config/text_file.hpp"
#include "host/store/store_thread.hpp"

namespace throng::host {
namespace {

/// Keeps a second server off a store. It is a file of its own, so that `throng world` can still
/// read the store, and because closing any descriptor of the store would drop SQLite's own locks.
class StoreLock {
 public:
  explicit StoreLock(const std::string& path) {
    std::error_code ignored;
    const std::string real = std::filesystem::weakly_canonical(path, ignored).string();
    // NOLINTNEXTLINE(*-pro-type-vararg)
    descriptor_ = ::open(((real.empty() ? path : real) + ".lock").c_str(),
                         O_RDWR | O_CREAT | O_CLOEXEC, 0644);
    if (descriptor_ < 0 || ::flock(descriptor_, LOCK_EX | LOCK_NB) != 0) {
      const int cause = errno;
      ::close(descriptor_);
      throw Error(fmt::format("{}: {}", on_one_line(path),
                              cause == EWOULDBLOCK
                                  ? "is in use by another server"
                                  : "cannot be locked: " + std::generic_category().message(cause)));
    }
  }
  StoreLock(const StoreLock&) = delete;
  StoreLock& operator=(const StoreLock&) = delete;
  ~StoreLock() { ::close(descriptor_); }

 private:
  int descriptor_ = -1;
};

std::string made_if_missing(const std::string& path, std::string_view game, WorldFile::Sync sync) {
  // A link whose target is gone is not a new world, but a volume that is not mounted.
  if (std::error_code ignored; std::filesystem::symlink_status(path, ignored).type() ==
                               std::filesystem::file_type::not_found) {
    WorldFile::create(path, game, sync);
  }
  return path;
}

}  // namespace

struct Store::Parts {
  Parts(const std::string& path, std::string_view game, WorldFile::Sync sync)
      : lock(path), file(made_if_missing(path, game, sync), Database::Access::write) {}

  StoreLock lock;
  WorldFile file;
  server::WorldSaver* saver = nullptr;
  std::unique_ptr<StoreThread> thread;
};

Store::Store(Server& server, const StoreOptions& options, Log& log,
             const std::function<bool()>& disk)
    : internals_(server),
      log_(log),
      exceptions_(std::uncaught_exceptions()),
      first_tick_(server.tick()) {
  const WorldFile::Sync sync = disk ? WorldFile::Sync::off : WorldFile::Sync::full;
  const std::string& game = internals_.world().layout().game;
  parts_ = std::make_unique<Parts>(options.file, game, sync);
  WorldFile& file = parts_->file;
  if (file.head().game != game) {
    throw Error(on_one_line(fmt::format(R"({}: is the world of "{}", and this game is "{}")",
                                        options.file, file.head().game, game)));
  }
  file.check([](const server::StoreChange&, const server::SavedActor&) {});
  status_.is_new = file.head().saves == 0;

  const std::uint32_t tick_rate = server.tick_rate();
  server::WorldSaver& saver = internals_.start_saver(
      {.ticks_between_saves =
           std::max<Tick>(1, static_cast<Tick>(std::llround(options.save_seconds * tick_rate))),
       .tick_rate = tick_rate,
       .clock_ms = file.head().clock_ms,
       .read_level =
           [this](std::string_view level) {
             server::StoredLevel stored;
             use_file([&](const WorldFile& own) { stored = own.read_level(level); });
             return stored;
           },
       .log = [this](LogLevel level,
                     const std::string& text) { log_.write(level, "store", text); }});
  parts_->saver = &saver;
  server::Saving& saving = saver.saving();
  file.read_shapes(saving.shapes);
  saver.enter_level(internals_.level(), file.read_level(internals_.level()));
  std::vector<server::Shapes::Entry> own;
  own.reserve(saving.own_shapes.size());
  for (const std::uint64_t key : saving.own_shapes) {
    own.push_back(*saving.shapes.find(key));
  }
  file.start_writing(std::move(own), sync);
  parts_->thread = std::make_unique<StoreThread>(file, disk);
  log_.write(LogLevel::info, "store",
             status_.is_new ? fmt::format("{} is a new world", options.file)
                            : fmt::format("restored {} actors from {}", internals_.world().count(),
                                          options.file));
}

Store::~Store() {
  const bool throws = std::uncaught_exceptions() != exceptions_;
  if (abandoned_ || (throws && internals_.tick() == first_tick_)) {
    return;
  }
  try {
    if (internals_.in_tick() || throws) {
      parts_->thread->flush();
      log_.write(
          LogLevel::error, "store",
          "stopping in mid-tick or by an exception: all that came after the last save is lost");
    } else {
      save_now();
    }
  } catch (...) {  // NOLINT(bugprone-empty-catch): the last save stands, as after a crash.
  }
}

void Store::update() {
  server::WorldSaver& saver = *parts_->saver;
  for (server::PlayerManager::Fetch& fetch : saver.take_fetches()) {
    parts_->thread->fetch(std::move(fetch));
  }
  if (std::optional save = saver.take_save()) {
    parts_->thread->write(std::move(*save));
  }
  for (StoreThread::Result& result : parts_->thread->take_results()) {
    if (const auto* committed = std::get_if<StoreThread::Committed>(&result)) {
      saver.on_committed(committed->number);
      status_.saved_tick = committed->tick;
      write_seconds_ = committed->seconds;
      ++saves_;
      if (!std::exchange(status_.failure, {}).empty()) {
        log_.write(LogLevel::warning, "store", "saving works again, and nothing was lost");
      }
    } else if (auto* failed = std::get_if<StoreThread::Failed>(&result)) {
      status_.failure = std::move(failed->reason);
      log_.write(LogLevel::error, "store",
                 fmt::format("the world is not being saved: {}", status_.failure));
    } else if (auto* fetched = std::get_if<StoreThread::Fetched>(&result)) {
      if (!fetched->actors) {
        log_.write(LogLevel::error, "store", fetched->failure);
      }
      saver.on_fetched(fetched->fetch, std::move(fetched->actors));
    }
  }
}

void Store::save_soon() {
  parts_->saver->save_within(0);
}

void Store::use_file(FunctionRef<WorldFile&> work) {
  parts_->thread->use_file(work);
}

server::WorldSaver& Store::saver() {
  return *parts_->saver;
}

void Store::save_now() {
  update();
  parts_->saver->close_save_now();
  update();
  parts_->thread->flush();
  update();
  if (!status_.failure.empty()) {
    log_.write(LogLevel::error, "store",
               fmt::format("stopping without a save: all that came after tick {} is lost",
                           status_.saved_tick));
  }
}

}  // namespace throng::host
