// What an operator does to a host over weeks, and the slips of a game that embeds one.
#include <csignal>
#include <filesystem>
#include <string>

#include "engine/recording/playback.hpp"
#include "tests/host/host_rig.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {

using Catch::Contains;

TEST_CASE("SIGHUP does not end a host that has no config file", "[threads]") {
  HostRig rig;
  REQUIRE(std::raise(SIGHUP) == 0);
  rig.run_until([&] { return rig.log().find("no config file") != std::string::npos; });
  CHECK(rig.tick());
}

TEST_CASE("a recording rotates into files that each play alone and miss no tick", "[threads]") {
  const ScratchFolder folder;
  const std::string file = "record.file=" + folder.path("game-{time}.rec");
  Tick ticks = 0;
  for (int run = 0; run < 2; ++run) {
    HostRig rig({file, "record.rotate_minutes=0.05"});
    rig.run_until([&] { return rig.host().server().tick() >= 250; });
    ticks += rig.host().server().tick();
    CHECK_THAT(rig.close(), !Contains("error"));
  }
  Tick recorded = 0;
  int files = 0;
  for (const auto& entry : std::filesystem::directory_iterator(folder.path())) {
    CHECK_THAT(entry.path().filename().string(),
               Catch::Matches(R"(game-\d{8}T\d{6}\.\d{3}Z\.rec)"));
    recorded +=
        recording::Playback(recording::RecordingFile(entry.path().string())).last_time() + 1;
    ++files;
  }
  CHECK(files == 6);
  CHECK(recorded == ticks);
  CHECK_THROWS_WITH(HostRig({"record.file=" + folder.path("a.rec"), "record.rotate_minutes=1"}),
                    Contains("needs {time}"));
}

TEST_CASE("a game that ticks the host's server itself is warned once", "[threads]") {
  HostRig rig;
  const int mistake = GENERATE(0, 1, 2, 3);
  host::Host& host = rig.host();
  for (int count = 0; count < 3; ++count) {
    REQUIRE((mistake % 2 == 0 ? host.begin_tick() : host.server().begin_tick()));
    mistake < 2 ? host.end_tick() : host.server().end_tick();
  }
  const std::string log = rig.close();
  CHECK((log.find("on the Host") != std::string::npos) == (mistake != 0));
  CHECK(log.find("on the Host") == log.rfind("on the Host"));
}

TEST_CASE("cores that cannot be pinned to are refused by name") {
  CHECK_THROWS_WITH(HostRig({"server.pin_cores=2-"}), Contains("server.pin_cores must be like"));
  CHECK_THROWS_WITH(HostRig({"server.pin_cores=1023"}), Contains("names core 1023"));
}

TEST_CASE("a game that is built without a cluster refuses to be part of one") {
  const ScratchFolder folder;
  const std::string file = folder.path("west.db");
  CHECK_THROWS_WITH(HostRig({"cluster.name=west", "cluster.homes=['west']", "store.file=" + file}),
                    Contains("link throng::cluster"));
  CHECK(!std::filesystem::exists(file));
}

TEST_CASE("a long rate curve may stand on one line") {
  std::string text = "classes.pawn.rate = [";
  for (int point = 0; point < 300; ++point) {
    text += "{distance = " + std::to_string(point) + ".5, hz = 7.5}, ";
  }
  CHECK(host::read_config_text(text + ']', "a.toml").config.policy.classes["pawn"].rate.size() ==
        300);

  std::string deep_key = "a";
  for (int part = 0; part < 300; ++part) {
    deep_key += R"(.1.2 . ",=" )";
  }
  CHECK_THROWS_WITH(host::read_config_text(deep_key + "= 1", "a.toml"), Contains("200 dots"));
}

}  // namespace throng::test
