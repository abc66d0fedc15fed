#include "host/cluster/bus/nats_bus.hpp"

#include <condition_variable>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nats/nats.h>

#include "host/config/cluster_check.hpp"
#include "host/config/text_file.hpp"

namespace throng::cluster {
namespace {

/// In each direction. What would go beyond it is lost, like anything else on the way.
constexpr std::size_t most_waiting_bytes = std::size_t{128} << 20U;
constexpr std::int64_t nats_timeout_ms = 2000;
constexpr std::chrono::milliseconds retry_period{250};

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

void check_status(natsStatus status) {
  if (status != NATS_OK) {
    throw Error(natsStatus_GetText(status));
  }
}

/// `make` is given the place for the new object, and returns a status.
template <class T, class Make>
Owned<T> make_owned(void (*destroy)(T*), Make make) {
  T* made = nullptr;
  check_status(make(&made));
  return {made, destroy};
}

Owned<natsOptions> make_nats_options(const host::ClusterOptions& cluster) {
  Owned<natsOptions> owned = make_owned(natsOptions_Destroy, natsOptions_Create);
  natsOptions* const options = owned.get();
  const std::vector urls = host::nats_urls(cluster);
  std::vector<const char*> texts;
  texts.reserve(urls.size());
  for (const std::string& url : urls) {
    texts.push_back(url.c_str());
  }
  check_status(natsOptions_SetServers(options, texts.data(), static_cast<int>(texts.size())));
  check_status(natsOptions_SetName(options, cluster.name.c_str()));
  // Each new connection must read the directory, and must not deliver what has waited for it.
  check_status(natsOptions_SetAllowReconnect(options, false));
  check_status(natsOptions_SetTimeout(options, nats_timeout_ms));
  check_status(natsOptions_SetWriteDeadline(options, nats_timeout_ms));
  check_status(natsOptions_SetPingInterval(options, nats_timeout_ms / 2));
  check_status(natsOptions_SetSendAsap(options, true));
  check_status(natsOptions_SetNoEcho(options, true));
  check_status(natsOptions_UseGlobalMessageDelivery(options, true));
  if (!cluster.token_file.empty()) {
    const std::string text = host::read_text_file(cluster.token_file);
    const std::vector lines = host::trimmed_lines(host::checked_text(text, cluster.token_file));
    if (lines.empty() || lines[0].empty()) {
      throw Error(host::on_one_line(cluster.token_file) + ": has no token in its first line");
    }
    check_status(natsOptions_SetToken(options, std::string(lines[0]).c_str()));
  }
  if (const std::string& path = cluster.credentials_file; !path.empty()) {
    static_cast<void>(host::read_text_file(path));  // The library would not name the file.
    check_status(natsOptions_SetUserCredentialsFromFiles(options, path.c_str(), nullptr));
  }
  if (const std::string& path = cluster.ca_file; !path.empty()) {
    check_status(natsOptions_SetSecure(options, true));
    if (natsOptions_LoadCATrustedCertificates(options, path.c_str()) != NATS_OK) {
      throw Error(host::on_one_line(path) + ": has no certificate that can be read");
    }
  }
  return owned;
}

/// What the library's thread fills. Each subscription shares it, and may outlive the bus.
class Inbox {
 public:
  void add(bool is_listing, std::string_view bytes) {
    const std::scoped_lock lock(mutex_);
    if (!bytes.empty() && bytes_ < most_waiting_bytes) {
      bytes_ += bytes.size();
      (is_listing ? news_.listings : news_.messages).emplace_back(bytes);
    }
  }
  Bus::News take() {
    const std::scoped_lock lock(mutex_);
    bytes_ = 0;
    return std::exchange(news_, {});
  }

 private:
  std::mutex mutex_;
  Bus::News news_;
  std::size_t bytes_ = 0;
};

/// One connection, from its start to its first failure. Each function may wait, and throw Error.
class NatsSession {
 public:
  NatsSession(natsOptions* options, std::string bucket, std::shared_ptr<Inbox> inbox)
      : bucket_(std::move(bucket)),
        inbox_(std::move(inbox)),
        connection_(make_owned(natsConnection_Destroy, [&](natsConnection** made) {
          return natsConnection_Connect(made, options);
        })) {
    set_subscribed(subject_of(">"), true);
  }
  NatsSession(const NatsSession&) = delete;
  NatsSession& operator=(const NatsSession&) = delete;
  ~NatsSession() {
    for (const auto& [subject, subscription] : subscriptions_) {
      natsSubscription_Unsubscribe(subscription.get());
    }
    await_reader();
  }

  /// A put in a bucket is a message on this subject, so listings get round even without one.
  [[nodiscard]] std::string subject_of(std::string_view key) const {
    return fmt::format("$KV.{}.{}", bucket_, key);
  }

  /// Makes the bucket if it is missing.
  void read_directory() {
    jsOptions options;
    check_status(jsOptions_Init(&options));
    options.Wait = nats_timeout_ms;
    stream_ = make_owned(jsCtx_Destroy, [&](jsCtx** made) {
      return natsConnection_JetStream(made, connection_.get(), &options);
    });
    kvConfig config;
    check_status(kvConfig_Init(&config));
    config.Bucket = bucket_.c_str();
    config.TTL = std::chrono::nanoseconds(listing_lifetime).count();
    config.StorageType = js_MemoryStorage;
    directory_ = make_owned(kvStore_Destroy, [&](kvStore** made) {
      const natsStatus status = js_KeyValue(made, stream_.get(), config.Bucket);
      return status == NATS_NOT_FOUND ? js_CreateKeyValue(made, stream_.get(), &config) : status;
    });
    const Owned<kvWatcher> watcher = make_owned(kvWatcher_Destroy, [&](kvWatcher** made) {
      return kvStore_WatchAll(made, directory_.get(), nullptr);
    });
    const auto next = [&](kvEntry** made) {
      return kvWatcher_Next(made, watcher.get(), nats_timeout_ms);
    };
    while (const Owned<kvEntry> entry = make_owned(kvEntry_Destroy, next)) {
      inbox_->add(true, {static_cast<const char*>(kvEntry_Value(entry.get())),
                         static_cast<std::size_t>(kvEntry_ValueLen(entry.get()))});
    }
    kvWatcher_Stop(watcher.get());
    await_reader();
  }

  void publish(const std::string& subject, const std::string& bytes) {
    check_status(natsConnection_Publish(connection_.get(), subject.c_str(), bytes.data(),
                                        static_cast<int>(bytes.size())));
  }

  void unlist(const std::string& key) {
    if (directory_) {
      check_status(kvStore_Delete(directory_.get(), key.c_str()));
    }
  }

  void set_subscribed(const std::string& subject, bool subscribed) {
    if (!subscribed) {
      if (const auto ended = subscriptions_.extract(subject)) {
        natsSubscription_Unsubscribe(ended.mapped().get());
        await_reader();
      }
    } else if (!subscriptions_.contains(subject)) {
      subscriptions_.emplace(subject, subscribe(subject));
    }
  }

  void check_open() const {
    check_status(natsConnection_IsClosed(connection_.get()) ? NATS_CONNECTION_CLOSED : NATS_OK);
  }
  [[nodiscard]] std::size_t max_payload() const {
    return static_cast<std::size_t>(natsConnection_GetMaxPayload(connection_.get()));
  }

 private:
  using Share = std::shared_ptr<Inbox>;

  /// Call between ending a subscription and destroying it. libnats 3.4 would free one that its
  /// reading thread has in hand, and a round trip takes that thread past it.
  void await_reader() { natsConnection_FlushTimeout(connection_.get(), nats_timeout_ms); }

  static void on_message(natsConnection* /*connection*/, natsSubscription* /*subscription*/,
                         natsMsg* message, void* share) {
    const Owned<natsMsg> owned(message, natsMsg_Destroy);
    (*static_cast<Share*>(share))
        ->add(std::string_view(natsMsg_GetSubject(message)).starts_with('$'),
              {natsMsg_GetData(message), static_cast<std::size_t>(natsMsg_GetDataLength(message))});
  }

  Owned<natsSubscription> subscribe(const std::string& subject) {
    auto share = std::make_unique<Share>(inbox_);
    Owned<natsSubscription> subscription =
        make_owned(natsSubscription_Destroy, [&](natsSubscription** made) {
          return natsConnection_Subscribe(made, connection_.get(), subject.c_str(), on_message,
                                          share.get());
        });
    // Only the library knows when the last message has been delivered.
    check_status(natsSubscription_SetOnCompleteCB(
        subscription.get(),
        [](void* own) { const std::unique_ptr<Share> ended(static_cast<Share*>(own)); },
        share.release()));
    return subscription;
  }

  std::string bucket_;
  Share inbox_;
  Owned<natsConnection> connection_;
  Owned<jsCtx> stream_{nullptr, jsCtx_Destroy};
  Owned<kvStore> directory_{nullptr, kvStore_Destroy};
  std::map<std::string, Owned<natsSubscription>> subscriptions_;
};

/// The library's calls wait for the socket, so a thread of its own makes them all.
class NatsBus final : public Bus {
 public:
  explicit NatsBus(const host::ClusterOptions& options)
      : options_(make_nats_options(options)),
        bucket_("throng_" + options.world),
        thread_([this](const std::stop_token& stop) { run(stop); }) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return state_.connected || !state_.trouble.empty(); });
  }

  void publish(std::string subject, std::string bytes) override {
    post({Command::publish, std::move(subject), std::move(bytes)});
  }
  void set_subscribed(std::string subject, bool subscribed) override {
    {
      const std::scoped_lock lock(mutex_);
      subscribed ? void(subjects_.insert(subject)) : void(subjects_.erase(subject));
    }
    post({subscribed ? Command::subscribe : Command::unsubscribe, std::move(subject)});
  }
  void list(const std::string& key, std::string listing) override {
    post({Command::list, key, std::move(listing)});
  }
  News take_news() override { return inbox_->take(); }
  State state() override {
    const std::scoped_lock lock(mutex_);
    return state_;
  }

 private:
  struct Command {
    enum Kind : std::uint8_t { publish, subscribe, unsubscribe, list };
    Kind kind = publish;
    std::string subject{};
    std::string bytes{};
  };

  void post(Command command) {
    const std::scoped_lock lock(mutex_);
    if (state_.connected && (waiting_bytes_ < most_waiting_bytes || command.bytes.empty())) {
      waiting_bytes_ += command.bytes.size();
      commands_.push_back(std::move(command));
      changed_.notify_all();
    }
  }

  void run(const std::stop_token& stop) {
    while (!stop.stop_requested()) {
      try {
        NatsSession session(options_.get(), bucket_, inbox_);
        begin(session);
        serve(session, stop);
      } catch (const Error& error) {
        std::unique_lock lock(mutex_);
        state_ = {.trouble = error.what()};
        changed_.notify_all();
        changed_.wait_for(lock, stop, retry_period, [] { return false; });
      }
    }
    nats_ReleaseThreadMemory();
  }

  void begin(NatsSession& session) {
    std::string trouble;
    try {
      session.read_directory();
    } catch (const Error& error) {
      session.check_open();
      trouble = error.what();
    }
    const std::scoped_lock lock(mutex_);
    state_ = {.connected = true, .trouble = trouble, .max_payload = session.max_payload()};
    commands_.clear();
    for (const std::string& subject : subjects_) {
      commands_.push_back({Command::subscribe, subject});
    }
    changed_.notify_all();
  }

  /// After a stop, it still sends what was posted before.
  void serve(NatsSession& session, const std::stop_token& stop) {
    for (bool is_last = false; !is_last; session.check_open()) {
      std::unique_lock lock(mutex_);
      changed_.wait_for(lock, stop, retry_period, [&] { return !commands_.empty(); });
      is_last = stop.stop_requested();
      const std::vector commands = std::exchange(commands_, {});
      waiting_bytes_ = 0;
      lock.unlock();
      for (const auto& [kind, subject, bytes] : commands) {
        if (kind == Command::publish) {
          session.publish(subject, bytes);
        } else if (kind != Command::list) {
          session.set_subscribed(subject, kind == Command::subscribe);
        } else {
          bytes.empty() ? session.unlist(subject)
                        : session.publish(session.subject_of(subject), bytes);
        }
      }
    }
  }

  Owned<natsOptions> options_;
  std::string bucket_;
  std::shared_ptr<Inbox> inbox_ = std::make_shared<Inbox>();

  std::mutex mutex_;
  std::condition_variable_any changed_;
  State state_;
  std::set<std::string> subjects_;
  std::vector<Command> commands_;
  std::size_t waiting_bytes_ = 0;
  std::jthread thread_;
};

}  // namespace

std::shared_ptr<Bus> open_nats_bus(const host::ClusterOptions& options) {
  return std::make_shared<NatsBus>(options);
}

}  // namespace throng::cluster
