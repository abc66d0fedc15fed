#include "relevancy/rules/buckets.hpp"

namespace throng::relevancy {

void Buckets::put(ActorIndex actor, std::uint64_t key) {
  if (actor >= memberships_.size()) {
    memberships_.resize(actor + 1);
  }
  Membership& membership = memberships_[actor];
  if (membership.bucket != no_bucket && buckets_[membership.bucket].key == key) {
    return;
  }
  remove(actor);
  const std::uint32_t bucket = open(key);
  std::vector<ActorIndex>& actors = buckets_[bucket].actors;
  membership = {bucket, static_cast<std::uint32_t>(actors.size())};
  actors.push_back(actor);
}

void Buckets::remove(ActorIndex actor) {
  if (actor >= memberships_.size() || memberships_[actor].bucket == no_bucket) {
    return;
  }
  const Membership membership = memberships_[actor];
  Bucket& bucket = buckets_[membership.bucket];
  const ActorIndex last = bucket.actors.back();
  bucket.actors[membership.place] = last;
  bucket.actors.pop_back();
  memberships_[last] = membership;
  memberships_[actor] = {};
  if (bucket.actors.empty()) {
    by_key_.erase(bucket.key);
    spare_.push_back(membership.bucket);
  }
}

std::uint32_t Buckets::open(std::uint64_t key) {
  if (const std::uint32_t* known = by_key_.find(key)) {
    return *known;
  }
  if (spare_.empty()) {
    spare_.push_back(static_cast<std::uint32_t>(buckets_.size()));
    buckets_.emplace_back();
  }
  const std::uint32_t bucket = spare_.back();
  spare_.pop_back();
  buckets_[bucket].key = key;
  by_key_.insert(key, bucket);
  return bucket;
}

}  // namespace throng::relevancy
