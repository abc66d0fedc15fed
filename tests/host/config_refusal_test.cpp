#include <string>

#include <throng/host/config_file.hpp>
#include <throng/schema.hpp>

#include "tests/host/scratch_folder.hpp"
#include "tests/support/catch.hpp"

namespace throng::host {
namespace {

using Catch::Contains;
using Catch::StartsWith;

struct Thing {
  Vec3 position;
};

std::string refusal(const std::string& text) {
  Schema schema("arena");
  schema.actor<Thing>("pawn").position(&Thing::position);
  schema.actor<Thing>("door").position(&Thing::position);
  try {
    static_cast<void>(read_config_text(text, "a.toml", {}, &schema));
  } catch (const Error& error) {
    return error.what();
  }
  return "accepted";
}

TEST_CASE("a WebSocket's settings are refused with what to write") {
  CHECK_THAT(refusal("websocket.listen = '0.0.0.0:80'"),
             Contains("websocket.listen is a public address"));
  CHECK_THAT(refusal("websocket.key_file = 'k'"), Contains("websocket.key_file is set alone"));
  CHECK_THAT(refusal("websocket.origins = ['https://a.example/']"), Contains("with no path"));
  CHECK_THAT(refusal("websocket.origins = ['a.example']"), Contains("write each like"));
  CHECK_THAT(refusal("websocket.trusted_proxies = ['10.0.0.0/33']"), Contains("10.0.0.0/8"));
  CHECK_THAT(refusal("websocket.trusted_proxies = ['::1']"), Contains("lets strangers"));
}

TEST_CASE("an unknown name in a config is refused with the nearest one") {
  CHECK(refusal("[server]\n\ntick_rat = 30") ==
        "a.toml:3: server.tick_rat is not a key; did you mean \"tick_rate\"?");
  CHECK(refusal("[connection]\ntimeout = 3") ==
        "a.toml:2: connection.timeout is not a key; did you mean \"timeout_seconds\"?");
  CHECK(refusal("\n[Sever]") == "a.toml:2: Sever is not a key; did you mean \"server\"?");
  CHECK(refusal("[classes.pawn]\nrate = [\n{ distance = 1, hertz = 2 }]") ==
        "a.toml:3: classes.pawn.rate[0].hertz is not a key; did you mean \"hz\"?");
  CHECK(refusal("\n[classes.pwan]") ==
        "a.toml:2: classes.pwan is not a class of arena; did you mean \"pawn\"?");
  CHECK(refusal("[nodes.world]\n[nodes.squad]\n[classes.door]\nnodes = ['wrold']") ==
        "a.toml:4: classes.door.nodes[0] names \"wrold\", but there is no [nodes.wrold]; "
        "did you mean \"world\"?");
  CHECK(refusal("classes.door.require = ['all']") ==
        "a.toml:1: classes.door.require[0] names \"all\", but there is no [nodes.all]");
  CHECK(refusal("[nodes.a]\nkind = 'gird'") ==
        "a.toml:2: nodes.a.kind must be one of grid, always, owner, team, group, rotation, "
        "dependent, not \"gird\"; did you mean \"grid\"?");
}

TEST_CASE("a config key in the wrong table is sent to the right one") {
  CHECK(refusal("tick_rate = 30") == "a.toml:1: tick_rate is not a key; move it to [server]");
  CHECK(refusal("[nodes.a]\ncull_distance = 30") ==
        "a.toml:2: nodes.a.cull_distance is not a key; move it to [classes.NAME]");
}

TEST_CASE("a config key that several tables have is sent to any") {
  CHECK(refusal("listen = ''") ==
        "a.toml:1: listen is not a key; move it to [server] or [websocket] or [admin]");
}

TEST_CASE("a config value of the wrong type is refused") {
  const auto [text, problem] = GENERATE(table<std::string, std::string>({
      {"server.open = 1", "server.open must be true or false, not 1"},
      {"server.threads = '2'", "server.threads must be a number, not the text \"2\""},
      {"server.threads = 2.5", "server.threads must be a whole number, not 2.5"},
      {"server.threads = nan", "server.threads must be a whole number, not nan"},
      {"server.threads = -1", "server.threads must be 0 or more, not -1"},
      {"server.threads = 4294967296", "server.threads must be at most 4294967295, not 4294967296"},
      {"server.listen = 7777", "server.listen must be text in quotes, not 7777"},
      {"server.level = 2030-01-01", "server.level must be text in quotes, not a date or time"},
      {"server.io = 'urng'",
       "server.io must be one of auto, uring, mmsg, not \"urng\"; did you mean \"uring\"?"},
      {"server = true", "server must be a table, not true"},
      {"[[server]]", "server must be a table, not a list"},
      {"classes.priority = 2", "classes.priority must be a table such as [classes.NAME], not 2"},
      {"classes.pawn.rate = 30", "classes.pawn.rate must be a list in [brackets], not 30"},
      {"classes.pawn.rate = [30]", "classes.pawn.rate[0] must be a table, not 30"},
      {"classes.pawn.rate = [{ hz = 5 }]", "classes.pawn.rate[0] needs \"distance\""},
      {"classes.pawn.nodes = [{}]", "classes.pawn.nodes[0] must be text in quotes, not a table"},
  }));
  CHECK(refusal(text) == "a.toml:1: " + problem);
}

TEST_CASE("a config value out of range is refused at its line") {
  CHECK_THAT(refusal("[server]\nopen = true\ntick_rate = 0"),
             StartsWith("a.toml:3: server.tick_rate "));
  CHECK_THAT(refusal("[server]\nlisten = '7777'"), StartsWith("a.toml:2: server.listen "));
  CHECK_THAT(refusal("[connection]\nbytes_per_second = 1"),
             StartsWith("a.toml:2: connection.bytes_per_second "));
  CHECK_THAT(refusal("[nodes.a]\n\ncell_size = 0"), StartsWith("a.toml:3: nodes.a.cell_size "));
  CHECK_THAT(refusal("[classes.door]\npriority = 2\ncull_distance = nan"),
             StartsWith("a.toml:3: classes.door.cull_distance "));
  CHECK_THAT(refusal("[classes.door]\nrate = [{ distance = 9, hz = 1 }, { distance = 3, hz = 1 }]"),
             StartsWith("a.toml:2: classes.door.rate"));
}

TEST_CASE("a fault in the settings beneath a config is named without a line") {
  ServerConfig base;
  base.server.tick_rate = 0;
  CHECK_THROWS_WITH(read_config_text("", "a.toml", base), StartsWith("a.toml: server.tick_rate "));
}

TEST_CASE("a config of a later version is refused before its new keys are") {
  CHECK(refusal("version = 2\n[admin]\nport = 1") ==
        "a.toml:1: version 2 needs a newer Throng; this one reads up to version 1");
  CHECK(refusal("version = 0") == "a.toml:1: version must be 1 or more, not 0");
  CHECK(refusal("version = 1") == "accepted");
}

TEST_CASE("text that is not TOML is refused in one line") {
  CHECK_THAT(refusal("[server]\nopen true"), StartsWith("a.toml:2: this is not valid TOML: "));
  CHECK_THAT(refusal("[server]\nopen = true\nopen = false"), StartsWith("a.toml:3: "));
  CHECK_THAT(refusal("[server\nopen = true"), StartsWith("a.toml:1: ") && !Contains("\n"));
  CHECK_THAT(refusal("\"a\\nb\" = 1"), StartsWith("a.toml:1: a\\u000Ab is not a key"));
  CHECK_THAT(refusal("a = " + std::string(5000, '[')), StartsWith("a.toml:1: "));
  CHECK(refusal("\xFF\xFE[") == "a.toml: is UTF-16; save it as UTF-8");

  std::string deep_key = "a";
  while (deep_key.size() < 500'000) {
    deep_key += ".a";
  }
  CHECK(refusal(deep_key + " = 1") == "a.toml:1: this line has over 200 dots; split it");
}

TEST_CASE("a config file that is missing or a directory or too large is refused") {
  const test::ScratchFolder folder;
  const std::string largest(std::size_t{1024} * 1024, '#');

  CHECK_THROWS_WITH(read_config_file(folder.path("none.toml")),
                    StartsWith(folder.path("none.toml: cannot be read (No such file")));
  CHECK_THROWS_WITH(read_config_file(folder.path()),
                    folder.path() + ": is a directory; name a file");
  CHECK_NOTHROW(read_config_file(folder.write("largest.toml", largest)));
  CHECK_THROWS_WITH(read_config_file(folder.write("larger.toml", largest + "#")),
                    Contains("larger.toml: is larger than 1 MiB"));
  CHECK_THROWS_WITH(read_config_file(folder.write("a.toml", "[tickets]\nkeys_file = 'none'")),
                    Contains("a.toml:2: tickets.keys_file names " + folder.path("none: cannot")));
}

}  // namespace
}  // namespace throng::host
