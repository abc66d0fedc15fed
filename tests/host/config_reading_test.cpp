#include <map>
#include <set>
#include <string>

#include <throng/host/config_file.hpp>
#include <throng/host/key_file.hpp>
#include <throng/schema.hpp>

#include "host/config/config_keys.hpp"
#include "host/config/config_writer.hpp"
#include "host/config/key_file_writer.hpp"
#include "tests/host/scratch_folder.hpp"
#include "tests/support/catch.hpp"

namespace throng::host {
namespace {

constexpr std::string_view every_key = R"(version = 1

[server]
listen = "[::1]:9000"
open = true
tick_rate = 20
max_players = 77
max_waiting = 19
max_seats = 2
game_version = 5
min_game_version = 4
max_game_version = 6
exact_schema = true
allow_tools = true
level = "the \"old\" mill\\\u000A"
threads = 3
pin_threads = true
pin_cores = "2-3"
receive_threads = 4
io = "mmsg"

[connection]
bytes_per_second = 50000
timeout_seconds = 7.5
resume_seconds = 21
login_timeout_seconds = 11
load_timeout_seconds = 12

[limits]
server_message_bytes = 100001
client_message_bytes = 10002
reliable_queue_bytes = 1000003
inbox_bytes = 100004
client_bytes_per_second = 50005
client_packets_per_second = 406
client_calls_per_second = 1007
handshakes_per_second = 1008
handshakes_per_address_second = 9

[tickets]
server_id = "eu-7"
keys_file = ""

[websocket]
listen = "[::1]:9001"
certificate_file = "/etc/chain.pem"
key_file = "/etc/key.pem"
origins = ["https://a.example", "*"]
trusted_proxies = ["10.0.0.0/8"]
max_per_address = 23

[log]
level = "warning"
format = "json"
lines_per_second = 13

[admin]
listen = "9100"
token_file = "/run/token"

[health]
stall_seconds = 14

[shutdown]
drain_seconds = 15

[record]
file = "/var/{time}.rec"
rotate_minutes = 18

[store]
file = "/var/world.db"
save_seconds = 22

[agones]
sidecar_port = 16
ping_seconds = 17
counter = "seats"
self_allocate = true

[cluster]
name = "west"
nats = "nats://10.0.0.1:4222,nats://10.0.0.2:4222"
world = "docks"
homes = ["east", "west"]
border = 400
slack = 8
address = "203.0.113.7:7777"
websocket_url = "wss://west.example/"
credentials_file = "/etc/nats.creds"
token_file = "/etc/nats-token"
ca_file = "/etc/nats.pem"

[zones.west]
x = [-inf, 0.5]
y = [-100, 100]
z = [-5, inf]

[nodes."my squad"]
kind = "rotation"
cell_size = 75
up = "z"
per_tick = 6

[nodes.world]
kind = "grid"
cell_size = 40.25
up = "y"
per_tick = 2

[classes.pawn]
nodes = ["world", "my squad"]
require = ["world"]
cull_distance = 80
leave_margin = 0.1
linger_seconds = 1.5
on_leave = "freeze"
nearest = 8
rate = [{ distance = 20, hz = 15 }, { distance = 80, hz = 2.5 }]
behind_factor = 0.25
priority = 2
max_wait_seconds = 3
max_share = 0.5
)";

ServerConfig read(std::string_view text, const ServerConfig& base = {}) {
  return read_config_text(text, "server.toml", base).config;
}

std::string printed(std::string_view text) {
  return to_toml(read_config_text(text, "a.toml"));
}

TEST_CASE("the table of a class that extends another starts from that one's") {
  struct Unit {};
  struct Knight : Unit {};
  struct Archer : Knight {};
  Schema schema("game");
  schema.actor<Unit>("unit");
  schema.actor<Knight>("knight").extends<Unit>();
  schema.actor<Archer>("archer").extends<Knight>();
  const Policy policy = read_config_text(R"(
classes.archer.priority = 2
classes.unit = { require = ["room"], priority = 3 }
nodes.room.kind = "group"
)",
                                         "game.toml", {}, &schema)
                            .config.policy;
  CHECK(policy.classes.at("archer").require == std::vector<std::string>{"room"});
  CHECK(policy.classes.at("archer").priority == 2);
  CHECK(policy.classes.at("unit").priority == 3);
}

TEST_CASE("a rate that the longest wait would override is refused, with the wait that it needs") {
  const std::string slow = "[classes.sign]\nrate = [{ distance = 0, hz = 0.2 }]\n";
  CHECK_THROWS_WITH(read_config_text(slow, "game.toml"),
                    Catch::Contains("game.toml:2") && Catch::Contains("raise that to 5"));
  CHECK_NOTHROW(read_config_text(slow + "max_wait_seconds = 5", "game.toml"));
}

TEST_CASE("each config key sets the setting of its name") {
  const ServerConfig config = read(every_key);

  CHECK(config.server.listen == "[::1]:9000");
  CHECK(config.server.tick_rate == 20);
  CHECK(config.server.max_players == 77);
  CHECK(config.server.max_seats == 2);
  CHECK(config.server.game_version == 5);
  CHECK(config.server.level == "the \"old\" mill\\\n");
  CHECK(config.server.threads == 3);
  CHECK(config.server.receive_threads == 4);
  CHECK(config.server.io == IoBackend::mmsg);
  CHECK(read("server.open = true").server.open);
  CHECK(read("server.exact_schema = true").server.exact_schema);
  CHECK(read("server.pin_threads = true").server.pin_threads);
  CHECK(config.connection.bytes_per_second == 50'000);
  CHECK(config.connection.timeout_seconds == 7.5);
  CHECK(config.connection.login_timeout_seconds == 11);
  CHECK(config.connection.load_timeout_seconds == 12);
  CHECK(config.limits.server_message_bytes == 100'001);
  CHECK(config.limits.client_message_bytes == 10'002);
  CHECK(config.limits.reliable_queue_bytes == 1'000'003);
  CHECK(config.limits.inbox_bytes == 100'004);
  CHECK(config.limits.client_bytes_per_second == 50'005);
  CHECK(config.limits.client_packets_per_second == 406);
  CHECK(config.limits.client_calls_per_second == 1007);
  CHECK(config.limits.handshakes_per_second == 1008);
  CHECK(config.limits.handshakes_per_address_second == 9);
  CHECK(config.tickets.server_id == "eu-7");
  CHECK(config.policy.nodes.at("my squad").kind == NodeKind::rotation);
  CHECK(config.policy.nodes.at("my squad").per_tick == 6);
  CHECK(config.policy.nodes.at("world").up == UpAxis::y);
  CHECK(config.policy.nodes.at("world").cell_size == 40.25);

  const ClassPolicy& pawn = config.policy.classes.at("pawn");
  CHECK(pawn.nodes == std::vector<std::string>{"world", "my squad"});
  CHECK(pawn.cull_distance == 80);
  CHECK(pawn.leave_margin == 0.1);
  REQUIRE(pawn.rate.size() == 2);
  CHECK(pawn.rate[1].distance == 80);
  CHECK(pawn.rate[1].hz == 2.5);
  CHECK(pawn.require == std::vector<std::string>{"world"});
  CHECK(pawn.linger_seconds == 1.5);
  CHECK(pawn.on_leave == OnLeave::freeze);
  CHECK(pawn.nearest == 8);
  CHECK(pawn.behind_factor == 0.25);
  CHECK(pawn.priority == 2);
  CHECK(pawn.max_wait_seconds == 3);
}

TEST_CASE("each config key of a host sets the setting of its name") {
  const Settings settings = read_config_text(every_key, "server.toml");

  CHECK(read("server.allow_tools = true").server.allow_tools);
  CHECK(settings.log.level == LogLevel::warning);
  CHECK(settings.log.format == LogFormat::json);
  CHECK(settings.log.lines_per_second == 13);
  CHECK(settings.admin.listen == "9100");
  CHECK(settings.admin.token_file == "/run/token");
  CHECK(settings.health.stall_seconds == 14);
  CHECK(settings.shutdown.drain_seconds == 15);
  CHECK(settings.record.file == "/var/{time}.rec");
  CHECK(settings.agones.sidecar_port == 16);
  CHECK(settings.agones.ping_seconds == 17);
  CHECK(settings.agones.counter == "seats");
  CHECK(settings.agones.self_allocate);
}

TEST_CASE("each word of a config names its enumerator") {
  CHECK(read("server.io = 'auto'").server.io == IoBackend::automatic);
  CHECK(read("server.io = 'uring'").server.io == IoBackend::uring);
  const auto node = [](const std::string& key) { return read("nodes.a." + key).policy.nodes["a"]; };
  CHECK(node("kind = 'always'").kind == NodeKind::always);
  CHECK(node("kind = 'owner'").kind == NodeKind::owner);
  CHECK(node("kind = 'team'").kind == NodeKind::team);
  CHECK(node("kind = 'group'").kind == NodeKind::group);
  CHECK(node("kind = 'dependent'").kind == NodeKind::dependent);
  CHECK(node("up = 'x'").up == UpAxis::x);
  CHECK(node("up = 'none'").up == UpAxis::none);
}

TEST_CASE("a node may be of a kind that the game supplies") {
  ServerConfig base;
  base.policy.custom_kinds["radar"] = [](auto...) {};

  const Settings settings = read_config_text("nodes.a.kind = 'radar'", "a.toml", base);

  CHECK(settings.config.policy.nodes.at("a").kind == NodeKind::custom);
  CHECK(settings.config.policy.nodes.at("a").custom_kind == "radar");
  CHECK_THAT(to_toml(settings), Catch::Contains("kind = \"radar\""));
  CHECK_THROWS_WITH(read("nodes.a.kind = 'rader'", base), Catch::EndsWith("mean \"radar\"?"));
}

TEST_CASE("a printed config reads back the same") {
  CHECK(printed(every_key) == every_key);
  CHECK(printed(printed("")) == to_toml({}));
}

TEST_CASE("a config changes only the keys that it names") {
  ServerConfig base;
  base.server.max_players = 9;
  base.policy.classes["npc"] = {.cull_distance = 60, .rate = {{10, 30}, {60, 5}}, .priority = 4};

  const ServerConfig config =
      read("[classes.npc]\npriority = 3\nrate = [{ distance = 5, hz = 1 }]", base);

  CHECK(config.server.max_players == 9);
  CHECK(config.policy.classes.at("npc").cull_distance == 60);
  CHECK(config.policy.classes.at("npc").priority == 3);
  CHECK(config.policy.classes.at("npc").rate.size() == 1);
}

TEST_CASE("a config reads the same however an editor saved it") {
  const std::string plain = printed("[server]\ntick_rate = 20\n[classes.a]\ncull_distance = 90\n");
  const std::string text = GENERATE(
      "\xEF\xBB\xBF[server]\ntick_rate = 20\n[classes.a]\ncull_distance = 90\n",
      "[server]\r\ntick_rate = 20\r\n[classes.a]\r\ncull_distance = 90",
      "[server]\ntick_rate = 20.0\n[classes.a]\ncull_distance = 90.0\n",
      "# Tuned.\n\n\tclasses.a = { cull_distance = 9e1 }  # Metres.\nserver.tick_rate=+20\n");
  CHECK(printed(text) == plain);
  CHECK(plain != printed(""));
}

TEST_CASE("a config finds its key file beside itself and never prints a key") {
  const test::ScratchFolder folder;
  const TicketKey key = TicketKey::generate();
  create_key_file(folder.path("keys.txt"), key);

  const Settings settings =
      read_config_file(folder.write("server.toml", "[tickets]\nkeys_file = \"keys.txt\"\n"));

  REQUIRE(settings.config.tickets.keys.size() == 1);
  CHECK(settings.config.tickets.keys[0].secret == key.secret);
  CHECK_THAT(to_toml(settings), !Catch::Contains(key.to_string()));
  CHECK(read(to_toml(settings)).tickets.keys.at(0).secret == key.secret);
}

/// Each key on the config page, with what follows its default.
std::multimap<std::string, std::string> documented_keys() {
  std::istringstream page(test::contents_of(THRONG_PROJECT "/docs/config.md"));
  std::multimap<std::string, std::string> documented;
  std::string table;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("## ")) {
      table = line.starts_with("## `[") ? line.substr(5, line.find(']') - 5) + "." : "";
    } else if (line.starts_with("| `") && line[3] >= 'a') {
      documented.emplace(table + line.substr(3, line.find('`', 3) - 3),
                         line.substr(line.find('|', line.find('|', 1) + 1) + 1));
    }
  }
  return documented;
}

TEST_CASE("the ranges on the config page are those that the parser keeps") {
  const auto refuses = [](const std::string& key, double value) {
    try {
      read(key + " = " + std::to_string(value));
    } catch (const Error& error) {
      return std::string_view(error.what()).find(key + " must") != std::string_view::npos;
    }
    return false;
  };
  int checked = 0;
  for (const auto& [key, rest] : documented_keys()) {
    double least = 0;
    double most = 0;
    std::string word;
    if (std::istringstream(rest) >> least >> word >> most && word == "to") {
      INFO(key);
      CHECK_FALSE(refuses(key, least));
      CHECK_FALSE(refuses(key, most));
      CHECK(refuses(key, least > 0 && least < 1 ? least * 0.99 : least - 1));
      CHECK(refuses(key, most + 1));
      ++checked;
    }
  }
  CHECK(checked > 25);
}

TEST_CASE("the config page lists exactly the keys that the parser knows") {
  std::multiset<std::string> documented;
  for (const auto& [key, unused] : documented_keys()) {
    documented.insert(key);
  }
  const std::vector<std::string> known = all_key_names();
  CHECK(documented == std::multiset<std::string>(known.begin(), known.end()));
}

}  // namespace
}  // namespace throng::host
