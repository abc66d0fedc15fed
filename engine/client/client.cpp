// The public Client: checks arguments, and passes them on.
#include <algorithm>
#include <utility>

#include <throng/client.hpp>

#include "engine/client/client_core.hpp"
#include "engine/schema/class_filter.hpp"
#include "engine/schema/dynamic_layout.hpp"
#include "engine/wire/text.hpp"
#include "io/memory/faults.hpp"

namespace throng {
namespace {

using client::ClientConnection;
using client::Replica;

void check_login(const Login& login) {
  if (login.name.size() > protocol::max_name_bytes) {
    throw Error("a login's name may have 128 bytes, not " + std::to_string(login.name.size()));
  }
  if (login.options.size() > protocol::max_options_bytes) {
    throw Error("a login's options may have 1024 bytes, not " +
                std::to_string(login.options.size()));
  }
}

Replica& require(const detail::ClientCore& core, ActorId actor, const char* function) {
  Replica* replica = core.find(actor);
  if (replica == nullptr) {
    throw Error(std::string(function) + ": actor " + std::to_string(actor.slot) + " (generation " +
                std::to_string(actor.generation) + ") is not on this client");
  }
  return *replica;
}

}  // namespace

std::shared_ptr<const schema::Layout> client::compile_schema(const Schema& schema) {
  return std::make_shared<const schema::Layout>(schema::compile(detail::info_of(schema)));
}

Client client::make_client(const Schema& schema, const ClientConfig& config,
                           const ClientEnvironment& environment) {
  return detail::Access::make<Client>(
      std::make_unique<detail::ClientCore>(schema, config, environment));
}

detail::ClientCore& detail::core_of(Client& client) {
  return Access::core(client);
}

Client::Client(const Schema& schema, const ClientConfig& config)
    : Client(client::make_client(schema, config, {})) {}
Client::Client(std::unique_ptr<detail::ClientCore> core) : core_(std::move(core)) {}
Client::Client(Client&&) noexcept = default;
Client& Client::operator=(Client&&) noexcept = default;
Client::~Client() = default;

void Client::connect(const Address& server, const Login& login, std::string_view ticket) {
  connect_any({&server, 1}, login, ticket);
}

void Client::connect_any(std::span<const Address> addresses, const Login& login,
                         std::string_view ticket) {
  check_login(login);
  const std::optional parsed = ticket.empty() ? link::ClientTicket{} : link::parse_ticket(ticket);
  if (!parsed) {
    throw Error("connect: this text is not a ticket; pass what mint_ticket() gave, whole");
  }
  const auto is_whole = [](const Address& server) {
    return server && (server.port != 0 || server.peer());
  };
  if (addresses.empty() || !std::ranges::all_of(addresses, is_whole)) {
    throw Error("connect: the server's address needs a host and a port");
  }
  core_->with_connection([&](ClientConnection& connection) {
    if (connection.state() != ClientState::disconnected) {
      throw Error("connect: this client has a connection; disconnect() and wait for it to end");
    }
    connection.connect(addresses, login, *parsed);
  });
}

void Client::disconnect(std::string_view text) {
  core_->with_connection([&](ClientConnection& connection) {
    connection.close(CloseReason::left, wire::cut_text(text, protocol::max_reason_bytes));
  });
}

void Client::set_faults(const Faults& faults) {
  io::check_faults(faults);
  core_->with_connection([&](ClientConnection& connection) { connection.set_faults(faults); });
}

ClientState Client::state() const {
  return core_->with_connection(
      [](const ClientConnection& connection) { return connection.state(); });
}

void Client::update() {
  core_->update();
}
const Event* Client::poll() {
  return core_->poll();
}
void Client::join() {
  core_->join();
}

void Client::flush() {
  core_->flush();
}

Seat Client::add_player(const Login& login) {
  check_login(login);
  return core_->with_connection([&](ClientConnection& connection) {
    auto& seats = connection.offer().seats;
    const auto free = std::ranges::find_if(seats, [](const auto& seat) { return !seat; });
    if (connection.session() == nullptr || free == seats.end()) {
      throw Error(free == seats.end() ? "add_player: all 16 seats are taken"
                                      : "add_player: the client is not loading or playing");
    }
    *free = login;
    const auto seat = static_cast<Seat>(free - seats.begin());
    connection.session()->send(protocol::LoginAs{seat, login.name, login.options});
    return seat;
  });
}

void Client::remove_player(Seat seat) {
  if (seat == 0 || seat >= protocol::max_seats) {
    throw Error("remove_player: seats 1 to 15 can be removed; seat 0 leaves by disconnect()");
  }
  core_->with_connection([&](ClientConnection& connection) {
    if (connection.session() == nullptr) {
      connection.offer().seats[seat].reset();
    } else if (connection.offer().seats[seat]) {
      connection.session()->send(protocol::Leave{seat});
    }
  });
}

void Client::set_bytes_per_second(std::uint32_t bytes_per_second) {
  core_->with_connection([&](ClientConnection& connection) {
    connection.offer().bytes_per_second = bytes_per_second;
    if (connection.session() != nullptr) {
      connection.session()->send(protocol::NetSpeed{bytes_per_second});
    }
  });
}

bool Client::knows(ActorId actor) const {
  return core_->find(actor) != nullptr;
}

bool Client::owns(ActorId actor) const {
  const Replica* replica = core_->find(actor);
  return replica != nullptr && replica->ownership.owned;
}

bool Client::paused(ActorId actor) const {
  const Replica* replica = core_->find(actor);
  return replica != nullptr && replica->paused;
}

Role Client::role(ActorId actor) const {
  if (const Replica* replica = core_->find(actor)) {
    return replica->ownership.possessed ? Role::autonomous : Role::simulated;
  }
  const bool torn_off = actor && core_->world() != nullptr && core_->world()->torn_off() == actor;
  return torn_off ? Role::authority : Role::simulated;
}

std::vector<SubobjectId> Client::subobjects(ActorId actor) const {
  std::vector<SubobjectId> ids;
  if (const Replica* replica = core_->find(actor); replica != nullptr && replica->extras) {
    for (const auto& [key, subobject] : replica->extras->subobjects) {
      if (subobject.layout->local) {
        ids.push_back({.actor = actor, .key = key});
      }
    }
  }
  return ids;
}

ActorId Client::parent(ActorId actor) const {
  const Replica* replica = core_->find(actor);
  return replica != nullptr && replica->extras ? replica->extras->parent : ActorId{};
}

std::optional<Vec3> Client::world_position(ActorId actor) const {
  const std::optional at = precise_world_position(actor);
  return at ? std::optional(protocol::to_vec3({at->x, at->y, at->z})) : std::nullopt;
}

std::optional<PreciseVec3> Client::precise_world_position(ActorId actor) const {
  return core_->world() == nullptr ? std::nullopt
                                   : core_->world()->replicas().world_position(actor);
}

std::string_view Client::asset_name(AssetId asset) const {
  return core_->world() == nullptr ? std::string_view()
                                   : core_->world()->replicas().asset_name(asset);
}

ActorId Client::possessed(Seat seat) const {
  return core_->world() == nullptr ? ActorId{} : core_->world()->replicas().possessed(seat);
}

std::vector<ActorId> Client::actors() const {
  return core_->world() == nullptr ? std::vector<ActorId>() : core_->world()->replicas().actors();
}

std::vector<ActorId> Client::actors_erased(detail::TypeKey type, ClassId class_id) const {
  const schema::ClassFilter filter(core_->own_layout(), type, class_id, "actors");
  std::vector<ActorId> found;
  if (core_->world() != nullptr) {
    core_->world()->replicas().for_each_open([&](const Replica& replica) {
      if (replica.stage == Replica::Stage::alive &&
          filter.passes(replica.layout->local.number - 1)) {
        found.push_back(replica.id);
      }
    });
  }
  return found;
}

ClassId Client::class_of(ActorId actor) const {
  const Replica* replica = core_->find(actor);
  return replica == nullptr ? ClassId{} : replica->layout->local;
}

void Client::set_user_value(ActorId actor, std::uint64_t value) {
  require(*core_, actor, "set_user_value").user_value = value;
}

void Client::hold(ActorId actor) {
  require(*core_, actor, "hold").held_by_game = true;
}

void Client::release(ActorId actor) {
  if (Replica* replica = core_->find(actor)) {
    core_->world()->release(*replica);
  }
}

void Client::reject(ActorId actor, std::string_view text) {
  Replica& replica = require(*core_, actor, "reject");
  core_->world()->reject(replica, text);
}

Status Client::call_named(SubobjectId subobject, std::string_view call,
                          const std::vector<NamedValue>& arguments) {
  const schema::Layout& layout = core_->own_layout();
  const std::uint32_t index = layout.call_named(call);
  return core_->call_at(index, subobject,
                        schema::make_arguments(layout.calls[index], arguments).get());
}

Status Client::send(ChannelId channel, std::span<const std::byte> bytes) {
  return core_->send(channel, bytes);
}

double Client::server_time() const {
  return core_->with_connection(
      [&](const ClientConnection& connection) { return connection.server_time(core_->now()); });
}

std::uint32_t Client::tick_rate() const {
  return core_->with_connection(
      [](const ClientConnection& connection) { return connection.tick_rate(); });
}

ConnectionStats Client::stats() const {
  ConnectionStats stats =
      core_->with_connection([](const ClientConnection& connection) { return connection.stats(); });
  stats.clamped_values = core_->call_clamps();
  return stats;
}

const void* Client::get_erased(detail::TypeKey type, SubobjectId target) const {
  const Replica* replica = core_->find(target.actor);
  if (replica == nullptr) {
    return nullptr;
  }
  if (target.key == 0) {
    return detail::view_as(replica->layout->object.views, replica->state, type);
  }
  const auto* subobject = replica->find_subobject(target.key);
  return subobject == nullptr
             ? nullptr
             : detail::view_as(subobject->layout->object.views, subobject->object.get(), type);
}

const void* Client::get_field_erased(detail::TypeKey type, ActorId actor,
                                     std::string_view field) const {
  const Replica* replica = core_->find(actor);
  const schema::Value* value = replica == nullptr ? nullptr : replica->layout->find(field, type);
  return value == nullptr ? nullptr : schema::place_in(replica->state, *value);
}

Status Client::call_erased(detail::TypeKey type, SubobjectId target, const void* arguments,
                           Seat seat) {
  return core_->call(type, target, arguments, seat);
}

void Client::place_erased(detail::TypeKey type, std::uint64_t key, const void* state) {
  const std::vector<schema::ClassLayout>& classes = core_->own_layout().classes;
  const auto found = std::ranges::find_if(classes, [&](const schema::ClassLayout& entry) {
    return !entry.is_subobject && !entry.object.views.empty() && entry.object.views[0].key == type;
  });
  if (found == classes.end()) {
    throw Error("place: this struct backs no class of actor");
  }
  if (core_->world() == nullptr) {
    throw Error("place: a level's actors are placed after its LoadLevel event");
  }
  if (key == 0 || !core_->world()->level().place(key, found->object, state)) {
    throw Error("place: key " + std::to_string(key) +
                (key == 0 ? " is not allowed" : " is in use"));
  }
}

}  // namespace throng
