#include "host/cluster/hand_over/logins.hpp"

#include <iterator>

#include <fmt/format.h>

#include "host/cluster/hand_over/passengers.hpp"

namespace throng::cluster {
namespace {

constexpr double search_seconds = 10;
constexpr double search_again_seconds = 0.5;

}  // namespace

bool Logins::has(const std::string& user) {
  if (ledger.may_create(user) && directory.trouble().empty()) {
    ledger.set_lives_here(user, true);
  }
  return ledger.lives_here(user) && !departures_.has_offer_for(user);
}

server::PlayerManager::Admission Logins::admit(PlayerId player) {
  using Admission = server::PlayerManager::Admission;
  server::Player& found = context.players.players()[player];
  if (has(found.user_id)) {
    found.handed_over = claims.redeem(player);
    return found.handed_over ? Admission::now : Admission::fetch;
  }
  // The parcel of a player who was handed over is on its way.
  waiting_[player] = {.travels = context.internals.travels(),
                      .ask_at = context.after(found.handed_over ? search_again_seconds : 0),
                      .until = context.after(search_seconds)};
  return Admission::wait;
}

void Logins::update() {
  for (auto next = waiting_.begin(); next != waiting_.end();) {
    next = step(next->first, next->second) ? waiting_.erase(next) : std::next(next);
  }
}

bool Logins::step(PlayerId id, Waiting& waiting) {
  const server::Player* player = context.players.players().find_present(id);
  if (player == nullptr || waiting.travels != context.internals.travels()) {
    return true;
  }
  if (has(player->user_id)) {
    context.players.resume_join(id);
    return true;
  }
  if (context.now >= waiting.until) {
    context.log(LogLevel::warning,
                fmt::format("no server answers for the user \"{}\"", player->user_id));
    context.players.dismiss(id, CloseReason::join_refused,
                            "the server that has this player does not answer; try again later");
    return true;
  }
  if (context.now >= waiting.ask_at) {
    waiting.ask_at = context.after(search_again_seconds);
    post.send_to_all(Locate{id, player->user_id, passenger_of(context, id)});
  }
  return false;
}

void Logins::on_locate(const Peer& peer, const Locate& locate) {
  if (!directory.trouble().empty() || !has(locate.user)) {
    return;
  }
  if (locate.passenger.seat == 0) {
    if (Invitation invitation = invite(context, directory.self(), locate.passenger);
        invitation.refusal.empty()) {
      post.send(peer.store(), Here{locate.player, locate.user, std::move(invitation.redirect)});
      return;
    }
  }
  // The other server asks again, by when this one has put the user away.
  if (const PlayerId playing = claims.player_of(locate.user)) {
    if (context.players.players().find_present(playing) != nullptr) {
      context.players.dismiss(playing, CloseReason::replaced, "the same user has logged in again");
    }
  } else if (claims.awaits(locate.user)) {
    claims.end_awaiting(locate.user, true);
  } else {
    departures_.offer_user(peer.name(), locate.user);
  }
}

void Logins::on_here(const Here& here) {
  const server::Player* player = context.players.players().find_present(here.player);
  if (player != nullptr && waiting_.contains(here.player) && player->user_id == here.user &&
      !ledger.lives_here(here.user)) {
    redirect(context, here.player, here.redirect);
  }
}

}  // namespace throng::cluster
