#include "host/cluster/bus/memory_bus.hpp"

#include <deque>
#include <utility>

namespace throng::cluster {

class MemoryBroker::Client final : public Bus {
 public:
  Client(std::shared_ptr<MemoryBroker> broker, const host::ClusterOptions& options,
         std::function<Time()> now)
      : broker_(std::move(broker)),
        name_(options.name),
        world_(options.world),
        now_(std::move(now)) {
    broker_->clients_.push_back(this);
    reconnect();
  }
  Client(const Client&) = delete;
  Client& operator=(const Client&) = delete;
  ~Client() override { std::erase(broker_->clients_, this); }

  void publish(std::string subject, std::string bytes) override {
    for (Client* other : broker_->clients_) {
      if (other->subjects_.contains(subject) && bytes.size() <= broker_->options_.max_payload) {
        deliver(*other, false, bytes);
      }
    }
  }

  void set_subscribed(std::string subject, bool subscribed) override {
    subscribed ? void(subjects_.insert(subject)) : void(subjects_.erase(subject));
  }

  void list(const std::string& key, std::string listing) override {
    if (connected_) {
      broker_->directories_[world_][key] = {listing,
                                            listing.empty() ? Time{} : now_() + listing_lifetime};
    }
    for (Client* other : broker_->clients_) {
      if (other->world_ == world_ && !listing.empty()) {
        deliver(*other, true, listing);
      }
    }
  }

  News take_news() override {
    News news;
    for (; !queue_.empty() && queue_.front().due <= now_(); queue_.pop_front()) {
      (queue_.front().is_listing ? news.listings : news.messages)
          .push_back(std::move(queue_.front().bytes));
    }
    return news;
  }

  State state() override {
    return {connected_, connected_ ? "" : "it is out of reach", broker_->options_.max_payload};
  }

  void reconnect() {
    const bool was_connected =
        std::exchange(connected_, broker_->running_ && !broker_->cut_off_.contains(name_));
    if (!connected_) {
      queue_.clear();
    } else if (!was_connected) {
      for (const auto& [key, entry] : broker_->directories_[world_]) {
        if (entry.expires_at > now_()) {
          queue_.push_back({now_(), true, entry.listing});
        }
      }
    }
  }

 private:
  struct Delivery {
    Time due{};
    bool is_listing = false;
    std::string bytes{};
  };

  void deliver(Client& to, bool is_listing, const std::string& bytes) {
    const TestClusterOptions& options = broker_->options_;
    SeededRandom& random = broker_->random_;
    if (connected_ && to.connected_ && &to != this && random.fraction() >= options.loss_ratio) {
      const Duration jitter = from_seconds(random.between(0, to_seconds(options.jitter)));
      to.queue_.push_back({now_() + options.delay + jitter, is_listing, bytes});
    }
  }

  std::shared_ptr<MemoryBroker> broker_;
  std::string name_;
  std::string world_;
  std::function<Time()> now_;
  bool connected_ = false;
  std::set<std::string> subjects_;
  std::deque<Delivery> queue_;  ///< One that is late holds up those behind it.
};

std::shared_ptr<Bus> MemoryBroker::open(const host::ClusterOptions& options,
                                        std::function<Time()> now) {
  return std::make_shared<Client>(shared_from_this(), options, std::move(now));
}

void MemoryBroker::set_running(bool running) {
  running_ = running;
  if (!running) {
    directories_.clear();
  }
  reconnect_all();
}

void MemoryBroker::set_cut_off(const std::string& server, bool cut_off) {
  cut_off ? void(cut_off_.insert(server)) : void(cut_off_.erase(server));
  reconnect_all();
}

void MemoryBroker::reconnect_all() {
  for (Client* client : clients_) {
    client->reconnect();
  }
}

}  // namespace throng::cluster
