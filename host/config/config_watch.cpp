#include "host/config/config_watch.hpp"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <csignal>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include <throng/host/key_file.hpp>
#include <throng/server.hpp>

#include "engine/server/server_internals.hpp"
#include "host/config/config_keys.hpp"
#include "host/config/text_file.hpp"

namespace throng::host {
namespace {

/// Polling sees what change notices miss: a file renamed into place, a link that was swapped, and
/// a network file system.
constexpr std::chrono::milliseconds file_poll_interval{200};

/// Counts SIGHUP while it lives.
class Hangups {
 public:
  Hangups() {
    struct sigaction action{};
    action.sa_handler = [](int) { ++total(); };
    action.sa_flags = SA_RESTART;
    sigaction(SIGHUP, &action, &replaced_);
  }
  Hangups(const Hangups&) = delete;
  Hangups& operator=(const Hangups&) = delete;
  ~Hangups() { sigaction(SIGHUP, &replaced_, nullptr); }

  /// Whether a SIGHUP has come since the last call.
  [[nodiscard]] bool take() {
    const unsigned now = total();
    return std::exchange(seen_, now) != now;
  }

 private:
  /// A signal handler takes no argument of ours, so this cannot belong to an object.
  static std::atomic<unsigned>& total() {
    static constinit std::atomic<unsigned> count{0};
    return count;
  }

  struct sigaction replaced_{};
  unsigned seen_ = total();
};

/// Changes whenever the file does. All 0 for one that is missing, or is a pipe.
struct Stamp {
  std::uint64_t inode = 0;
  std::int64_t size = 0;
  std::int64_t changed_seconds = 0;
  std::int64_t changed_nanoseconds = 0;
  friend bool operator==(const Stamp&, const Stamp&) = default;
};

Stamp stamp_of(const std::string& path) {
  struct stat file{};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) {
    return {};
  }
  return {.inode = file.st_ino,
          .size = file.st_size,
          .changed_seconds = file.st_ctim.tv_sec,
          .changed_nanoseconds = file.st_ctim.tv_nsec};
}

std::vector<std::string> keys_that_need_restart(Settings running, Settings wanted) {
  // One key file may take the place of another, but a server never starts or stops asking for
  // tickets while it runs.
  if (running.config.tickets.keys.empty() == wanted.config.tickets.keys.empty()) {
    wanted.keys_file = running.keys_file;
  }
  const std::vector<Section> before = sections_of(running);
  const std::vector<Section> after = sections_of(wanted);
  std::vector<std::string> names;
  for (std::size_t section = 0; section < before.size(); ++section) {
    for (std::size_t index = 0; index < before[section].keys.size(); ++index) {
      const Key& key = before[section].keys[index];
      if (assignment(key) != assignment(after[section].keys[index])) {
        names.push_back(fmt::format("{}.{}", before[section].name, key.name));
      }
    }
  }
  if (running.zones != wanted.zones) {
    names.emplace_back("zones");
  }
  return names;
}

Reload refused(std::string_view why) {
  return {.message = fmt::format("kept the old config: {}", why)};
}

/// An empty file may be valid, but is what a failed save leaves. A pipe could block for ever.
Reload refused_as_empty(const std::string& path) {
  return refused(on_one_line(path) + ": is gone, empty or not a regular file");
}

}  // namespace

class ConfigWatch::Watcher {
 public:
  struct Reading {
    Reload outcome{};
    std::optional<Policy> policy{};  ///< Only if the config file was read.
    std::vector<TicketKey> keys{};   ///< None if they stay as they are.
  };

  Watcher(SettingsSources sources, Schema schema, bool on_hangup)
      : sources_(std::move(sources)),
        schema_(std::move(schema)),
        read_(stamp_of(sources_.file), {}),
        first_(read_file()),
        keys_file_(first_.keys_file) {
    if (on_hangup) {
      hangups_.emplace();
    }
    read_.second = stamp_of(keys_file_);
    if (on_hangup || !sources_.file.empty() || !keys_file_.empty()) {
      thread_ = std::jthread([this](const std::stop_token& stop) { watch(stop); });
    }
  }

  [[nodiscard]] const Settings& first() const { return first_; }

  [[nodiscard]] std::optional<Reading> take() {
    const std::unique_lock lock(mutex_, std::try_to_lock);
    return lock ? std::exchange(pending_, std::nullopt) : std::nullopt;
  }

 private:
  /// The stamps of the config file and of its key file.
  using Stamps = std::pair<Stamp, Stamp>;

  void watch(const std::stop_token& stop) {
    std::mutex sleep_mutex;
    std::unique_lock sleep_lock(sleep_mutex);
    std::condition_variable_any sleep;
    Stamps previous = read_;
    while (!sleep.wait_for(sleep_lock, stop, file_poll_interval,
                           [&] { return stop.stop_requested(); })) {
      const Stamps now{stamp_of(sources_.file), stamp_of(keys_file_)};
      // Half a file is often valid TOML, so a change is read only once two polls in a row agree.
      if (std::exchange(previous, now) != now) {
        continue;
      }
      if (const bool hung_up = hangups_ && hangups_->take(); hung_up || now != read_) {
        const bool config_changed = std::exchange(read_, now).first != now.first;
        hand_over(read_again(hung_up || config_changed));
      }
    }
  }

  void hand_over(Reading reading) {
    const std::scoped_lock lock(mutex_);
    if (pending_ && !reading.policy) {
      reading.policy = std::move(pending_->policy);
    }
    if (pending_ && reading.keys.empty()) {
      reading.keys = std::move(pending_->keys);
    }
    pending_ = std::move(reading);
  }

  [[nodiscard]] Settings read_file() const { return read_settings(sources_, &schema_); }

  // A new key alone leaves the policy as it is, which may have come from the inspector or the game.
  [[nodiscard]] Reading read_again(bool config_is_due) {
    if (!sources_.file.empty() && (config_is_due || config_refused_)) {
      Reading reading = read_config();
      config_refused_ = !reading.outcome.applied;
      if (config_is_due && config_refused_) {
        reading.keys = read_keys().keys;
      }
      if (config_is_due || !config_refused_) {
        return reading;
      }
    }
    return read_keys();
  }

  [[nodiscard]] Reading read_keys() const {
    if (keys_file_.empty()) {
      return {.outcome = {.message = "there is no config file or key file to reload"}};
    }
    if (read_.second.size == 0) {
      return {.outcome = refused_as_empty(keys_file_)};
    }
    try {
      return {.outcome = {.applied = true, .message = "reloaded " + on_one_line(keys_file_)},
              .keys = read_key_file(keys_file_)};
    } catch (const std::exception& error) {
      return {.outcome = refused(error.what())};
    }
  }

  [[nodiscard]] Reading read_config() {
    if (read_.first.size == 0) {
      return {.outcome = refused_as_empty(sources_.file)};
    }
    try {
      Settings settings = read_file();
      if (std::exchange(keys_file_, settings.keys_file) != settings.keys_file) {
        read_.second = stamp_of(keys_file_);
      }
      Reload outcome{.applied = true,
                     .need_restart = keys_that_need_restart(first_, settings),
                     .message = "reloaded " + on_one_line(sources_.file)};
      if (!outcome.need_restart.empty()) {
        outcome.message +=
            fmt::format("; restart to change {}", fmt::join(outcome.need_restart, ", "));
      }
      return {.outcome = std::move(outcome),
              .policy = std::move(settings.config.policy),
              .keys = std::move(settings.config.tickets.keys)};
    } catch (const std::exception& error) {
      return {.outcome = refused(error.what())};
    }
  }

  const SettingsSources sources_;
  const Schema schema_;
  /// The stamps as they were before the last reading, so that an edit during it is not missed.
  Stamps read_;
  const Settings first_;
  std::string keys_file_;
  bool config_refused_ = false;  ///< At its last reading, perhaps only for its key file.
  std::optional<Hangups> hangups_;

  std::mutex mutex_;
  std::optional<Reading> pending_;
  /// Last, so that it has ended before what it uses is gone.
  std::jthread thread_;
};

ConfigWatch::ConfigWatch(SettingsSources sources, const Schema& schema, bool on_hangup)
    : watcher_(std::make_unique<Watcher>(std::move(sources), schema, on_hangup)) {}

ConfigWatch::~ConfigWatch() = default;

const Settings& ConfigWatch::settings() const {
  return watcher_->first();
}

std::optional<Reload> ConfigWatch::apply_to(Server& server) {
  std::optional<Watcher::Reading> reading = watcher_->take();
  if (!reading) {
    return std::nullopt;
  }
  const server::ServerInternals internals(server);
  try {
    if (reading->policy) {
      const bool set_by_others = internals.policy_changes() != policy_changes_;
      server.set_policy(*reading->policy);
      policy_changes_ = internals.policy_changes();
      reading->outcome.replaced_policy = set_by_others;
    }
    if (!reading->keys.empty() && !settings().config.tickets.keys.empty()) {
      server.set_ticket_keys(reading->keys);
    }
  } catch (const Error& error) {
    return refused(error.what());
  }
  if (reading->outcome.replaced_policy) {
    reading->outcome.message += "; its policy replaces the one from the inspector or the game";
  }
  return std::move(reading->outcome);
}

}  // namespace throng::host
