// What the C API does with null, stale and wrong arguments, and with structs of other sizes.
#include <cstring>
#include <thread>
#include <type_traits>

#include "tests/bindings/c/game.hpp"
#include "tests/support/catch.hpp"

namespace throng::test {
namespace {

using Catch::Contains;

/// Calls `visit(name, function)` for each function that returns a status.
template <class Visit>
void for_each_function(const Visit& visit) {
#define FUNCTION(name) visit(#name, name);
#include "functions.inc"
#undef FUNCTION
}

/// Passes each parameter the value of its type among `values`, or else zero.
template <class... Parameters, class... Values>
throng_status call_with(throng_status (*function)(Parameters...), Values... values) {
  const auto choose = [&]<class Parameter>(Parameter chosen) {
    [[maybe_unused]] const auto offer = [&]<class Value>([[maybe_unused]] Value value) {
      if constexpr (std::is_same_v<Value, Parameter>) {
        chosen = value;
      }
    };
    (offer(values), ...);
    return chosen;
  };
  return function(choose(Parameters{})...);
}

template <class Type, class... Parameters>
constexpr bool takes(throng_status (*)(Parameters...)) {
  return (std::is_same_v<Type, Parameters> || ...);
}

/// A struct as a later header might have it.
template <class Sized>
struct Newer {
  Sized known{.struct_size = sizeof(Newer)};
  std::uint64_t added = 0;
};

}  // namespace

TEST_CASE("every function of the C API refuses null, and names itself") {
  int functions = 0;
  for_each_function([&](const std::string& name, auto function) {
    CHECK_THAT(error_of(call_with(function)), Catch::StartsWith(name + ": ") && Contains("null"));
    ++functions;
  });
  CHECK(functions > 80);
  throng_schema_free(nullptr);
  throng_client_free(nullptr);
  throng_server_free(nullptr);
  throng_transport_free(nullptr);
}

TEST_CASE("every function of the C API survives a good handle with nothing else", "[threads]") {
  const Game game;
  const auto server = game.make_server();
  const auto client = game.make_client();
  const throng_actor pawn = spawn(server.get(), game.pawn);
  for_each_function([&](const std::string& name, auto function) {
    const throng_actor actor = name == "throng_server_destroy_actor" ? throng_actor{} : pawn;
    INFO(name);
    CHECK(call_with(function, game.schema.get(), server.get(), client.get(), actor) >=
          THRONG_UNSUPPORTED);
  });
}

TEST_CASE("every function of the C API that is given a stale id says that it is gone",
          "[threads]") {
  const Game game;
  const auto server = game.make_server();
  const auto client = game.make_client();
  const throng_actor stale = spawn(server.get(), game.pawn);
  ok(throng_server_destroy_actor(server.get(), stale));
  auto info = sized<throng_actor_info>();
  auto stats = sized<throng_connection_stats>();
  throng_pose pose{};
  throng_array list{};
  auto restored = sized<throng_restored>();
  std::uint32_t flag = 0;
  int functions = 0;
  for_each_function([&](const std::string& name, auto function) {
    // These need more than zeros, and come below.
    if ((takes<throng_actor>(function) || takes<throng_player>(function)) &&
        !name.starts_with("throng_client_call") && name != "throng_server_send" &&
        name != "throng_server_redirect") {
      const throng_status status =
          call_with(function, server.get(), client.get(), stale, throng_player{3, 9}, &info, &pose,
                    &stats, &flag, &list, &restored);
      CHECK_THAT(error_of(status, THRONG_GONE), Contains(name) && Contains("is not here"));
      ++functions;
    }
  });
  CHECK(functions > 40);
  const Item order{};
  CHECK(throng_client_call(client.get(), stale, game.order, &order, sizeof order) == THRONG_GONE);
  CHECK(throng_client_call_as(client.get(), 0, stale, game.order, &order, sizeof order) ==
        THRONG_GONE);
  CHECK(throng_server_send(server.get(), {3, 9}, game.chat, "", 0) == THRONG_GONE);
  CHECK(throng_server_redirect(server.get(), {3, 9}, address_of(server.get()).c_str(), nullptr) ==
        THRONG_GONE);
}

TEST_CASE("the C API takes an older, shorter struct as if the rest were zero", "[threads]") {
  const Game game;
  // What lies beyond its size would be refused if it were read.
  const throng_client_options options{.struct_size = 16, .connect_timeout_seconds = -1};
  throng_client* made = nullptr;
  ok(throng_client_create(game.schema.get(), &options, &made));
  const Owned<throng_client> client(made, throng_client_free);

  const auto server = game.make_server();
  throng_server_info info{.struct_size = 16, .seconds_until_stop = 1234};
  ok(throng_server_get_info(server.get(), &info));
  CHECK((info.struct_size == 16 && info.tick_rate == 120 && info.seconds_until_stop == 1234));
}

TEST_CASE("the C API takes a newer, longer struct unless it asks for something new", "[threads]") {
  const Game game;
  const auto server = game.make_server();
  Newer<throng_spawn_options> options;
  options.known.user_value = 5;
  throng_actor pawn{};
  ok(throng_server_spawn(server.get(), game.pawn, nullptr, 0, &options.known, &pawn));

  Newer<throng_actor_info> info{.added = 99};
  ok(throng_server_get_actor_info(server.get(), pawn, &info.known));
  CHECK((info.known.struct_size == sizeof info && info.known.user_value == 5 && info.added == 0));

  options.added = GENERATE(0U, 1U);
  options.known.reserved = options.added == 0 ? 1 : 0;
  CHECK_THAT(
      error_of(throng_server_spawn(server.get(), game.pawn, nullptr, 0, &options.known, &pawn),
               THRONG_UNSUPPORTED),
      Contains("options sets a member") && Contains(throng_version()));
}

TEST_CASE("the C API walks an array of newer structs by their own size", "[threads]") {
  const Game game;
  const auto server = game.make_server();
  throng_client* made = nullptr;
  ok(throng_server_local_client(server.get(), nullptr, nullptr, &made));
  const Owned<throng_client> client(made, throng_client_free);
  throng_player player{};
  REQUIRE(run_until(
      [&] {
        run_frame(made, [](const throng_event&) {});
        run_tick(server.get(), [&](const throng_event& event) { player = event.player; });
      },
      [&] { return player.generation != 0; }));
  std::array<Newer<throng_viewpoint>, 2> points{};
  ok(throng_server_set_viewpoints(server.get(), player, &points[0].known, 2));
  points[1].known.cone_degrees = 400;
  CHECK_THAT(error_of(throng_server_set_viewpoints(server.get(), player, &points[0].known, 2)),
             Catch::StartsWith("throng_server_set_viewpoints: each needs"));
}

TEST_CASE("a struct without a sound size is refused, and costs no event", "[threads]") {
  const Game game;
  const auto server = game.make_server();
  throng_client* made = nullptr;
  ok(throng_server_local_client(server.get(), nullptr, nullptr, &made));
  const Owned<throng_client> client(made, throng_client_free);
  throng_event bad{.struct_size = GENERATE(0U, 8U, 20U, 0xCCCCCCC8U)};
  auto event = sized<throng_event>();
  REQUIRE(run_until(
      [&] {
        run_frame(made, [](const throng_event&) {});
        ok(throng_server_begin_tick(server.get(), 1));
        CHECK_THAT(error_of(throng_server_poll(server.get(), &bad)), Contains("event.struct_size"));
        throng_server_poll(server.get(), &event);
        ok(throng_server_end_tick(server.get()));
      },
      [&] { return event.kind != 0; }));
  CHECK(event.kind == THRONG_EVENT_LOGIN_REQUESTED);
}

TEST_CASE("a wrong key, size or value is refused by name and changes nothing", "[threads]") {
  const Game game;
  const auto owned = game.make_server();
  throng_server* server = owned.get();
  const throng_actor pawn = spawn(server, game.pawn);
  const std::int64_t value = 1;
  const auto setting = [&](throng_key key, std::uint64_t size) {
    return error_of(throng_server_set(server, pawn, key, &value, size));
  };
  CHECK_THAT(setting(9999, 4), Contains("key 9999 is not in the schema"));
  CHECK_THAT(setting(game.chat, 4), Contains("is channel \"chat\", and no field or class"));
  CHECK_THAT(setting(game.health, 8), Contains("field \"health\" has 4 bytes, not 8"));
  CHECK_THAT(setting(game.level, 4), Contains("of class \"pawn\", not of class \"hero\""));
  CHECK_THAT(setting(game.metres, 4), Contains("not of input \"move\""));
  CHECK_THAT(error_of(throng_server_set(server, pawn, game.health, nullptr, 4)), Contains("null"));
  CHECK(get<std::int32_t>(server, pawn, game.health) == 100);

  const throng_actor sampler = spawn(server, game.sampler);
  const std::array<std::int32_t, 2> two{};
  const Item broken{.label = {nullptr, 3}};
  for (const auto& [bad, text] :
       {std::pair{Sampler{.u8 = 1, .text = {nullptr, 5}}, "text is null"},
        {Sampler{.u8 = 1, .blob = {"", ~std::uint64_t{0}}}, "blob is too long"},
        {Sampler{.u8 = 1, .target = {0, 1, 1}}, "target holds an actor"},
        {Sampler{.u8 = 1, .maybe = {two.data(), 2}}, "maybe is optional"},
        {Sampler{.u8 = 1, .items = {&broken, 1}}, "label is null"}}) {
    CHECK_THAT(error_of(throng_server_set(server, sampler, game.sampler, &bad, sizeof bad)),
               Contains(text));
    CHECK(get<Sampler>(server, sampler, game.sampler).u8 == 0);
  }

  CHECK_THROWS_WITH(spawn(server, game.gun), Contains("needs a parent"));
  CHECK_THROWS_WITH(spawn(server, game.pawn, {.parent = pawn}), Contains("takes no parent"));
  CHECK_THAT(error_of(throng_server_tear_off(server, spawn(server, game.gun, {.parent = pawn}))),
             Contains("not a subobject"));
  CHECK_THAT(error_of(throng_server_set_switch(server, pawn, 1, 256)), Contains("0 to 7, not 256"));
  CHECK_THAT(error_of(throng_server_end_tick(server)), Contains("no tick is open"));
}

TEST_CASE("a fault in a schema or in settings is refused with its place", "[threads]") {
  const Game game;
  throng_schema* schema = game.schema.get();
  throng_key box = 0;
  ok(throng_schema_add_class(schema, "box", 12, nullptr, &box));
  const auto adding = [&](throng_key record, std::uint32_t type, std::uint64_t offset,
                          throng_field_options options = {}) {
    options = sized(options);
    return throng_schema_add_field(schema, record, "lid", type, offset, &options, nullptr);
  };
  CHECK_THAT(error_of(adding(box, THRONG_TYPE_INT64, 8)), Contains("does not fit in the 12"));
  CHECK_THAT(error_of(adding(box, THRONG_TYPE_INT64, ~std::uint64_t{0})), Contains("does not fit"));
  CHECK_THAT(error_of(adding(box, 99, 0)), Contains("type 99"));
  CHECK_THAT(error_of(adding(box, THRONG_TYPE_STRUCT, 0)), Contains("options.structure"));
  CHECK_THAT(error_of(adding(box, THRONG_TYPE_INT8, 0, {.audience = 257})), Contains("audience"));
  CHECK_THAT(error_of(adding(game.pawn, THRONG_TYPE_INT8, 0)), Contains("in use already"));
  throng_key inner = 0;
  ok(throng_schema_add_struct(schema, "inner", 4, &inner));
  CHECK_THAT(error_of(adding(inner, THRONG_TYPE_INT8, 0, {.audience = THRONG_AUDIENCE_OWNER})),
             Contains("only the fields of a class"));
  const auto derived = sized<throng_class_options>({.base = game.pawn});
  throng_key key = 0;
  CHECK_THAT(error_of(throng_schema_add_class(schema, "tiny", 4, &derived, &key)),
             Contains("must have from 28"));
  CHECK(game.make_client() != nullptr);
  CHECK_THROWS_WITH(game.make_server("tick_rat = 5"), Contains("tick_rate"));

  ok(adding(box, THRONG_TYPE_INT64, 0, {.codec = THRONG_CODEC_ANGLE}));
  CHECK_THAT(error_of(adding(box, THRONG_TYPE_INT32, 7)), Contains("overlaps field \"lid\""));
  CHECK_THROWS_WITH(game.make_client(), Contains("class \"box\": field \"lid\": Angle"));
}

TEST_CASE("a field of a struct's type starts with that struct's defaults", "[threads]") {
  const Game game;
  throng_key box = 0;
  throng_key content = 0;
  const auto options = sized<throng_field_options>({.structure = game.item});
  ok(throng_schema_add_class(game.schema.get(), "box", sizeof(Item), nullptr, &box));
  ok(throng_schema_add_field(game.schema.get(), box, "content", THRONG_TYPE_STRUCT, 0, &options,
                             &content));
  const auto server = game.make_server();
  CHECK(get<Item>(server.get(), spawn(server.get(), box), content).kind == 7);
}

TEST_CASE("what the C API lends outlasts later reads and writes", "[threads]") {
  const Game game;
  const auto server = game.make_server();
  const throng_actor sampler = spawn(server.get(), game.sampler);
  std::vector<throng_bytes> lent;
  for (std::size_t size = 0; size < 200; ++size) {
    set(server.get(), sampler, game.text, bytes(std::string(size, 'x')));
    lent.push_back(get<throng_bytes>(server.get(), sampler, game.text));
  }
  ok(throng_server_destroy_actor(server.get(), sampler));
  for (std::size_t size = 0; size < lent.size(); ++size) {
    REQUIRE((lent[size].size == size && lent[size].data == std::string(size, 'x')));
  }
}

TEST_CASE("each thread has its own last error, and a long one is cut", "[threads]") {
  const Game game;
  throng_key key = 0;
  const std::string name(5000, 'n');
  CHECK(throng_schema_add_struct(game.schema.get(), name.c_str(), 1 << 30, &key) == THRONG_REFUSED);
  std::string before = "unset";
  std::thread([&] {
    before = throng_last_error();
    throng_client_update(nullptr);
  }).join();
  CHECK(before.empty());
  CHECK(std::strlen(throng_last_error()) == 1023);
}

TEST_CASE("a full buffer or queue is reported and keeps what it has") {
  std::array<char, THRONG_DATAGRAM_BYTES + 1> buffer{'x'};
  CHECK_THAT(error_of(throng_ticket_key_generate(buffer.data(), 8), THRONG_TOO_LARGE),
             Contains("bytes, not 8"));
  CHECK(buffer[0] == 'x');

  throng_transport* made = nullptr;
  ok(throng_transport_create(1, &made));
  const Owned<throng_transport> transport(made, throng_transport_free);
  CHECK(throng_transport_push(made, 1, buffer.data(), buffer.size()) == THRONG_TOO_LARGE);
  CHECK(throng_transport_push(made, 1, buffer.data(), THRONG_DATAGRAM_BYTES) == THRONG_OK);
  CHECK(throng_transport_push(made, 1, buffer.data(), 1) == THRONG_QUEUE_FULL);
  std::uint64_t number = 0;
  CHECK(throng_transport_pull(made, &number, buffer.data(), 10, &number) == THRONG_REFUSED);
}

}  // namespace throng::test
