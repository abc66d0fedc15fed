// throng_server_*: saves, lasting ids and the store.
#include "bindings/c/server.hpp"
#include "engine/wire/bytes.hpp"

using namespace throng;
using namespace throng::capi;

throng_status throng_server_save(throng_server* server, const throng_actor* actors, uint64_t count,
                                 uint32_t destroy, throng_bytes* saved) {
  return guard(__func__, server, [&](throng_server& self) {
    throng_bytes& out = need(saved, "saved");
    const std::vector ids = self.present(items_of(actors, count, "actors"));
    out = self.binding.arena().allocate(
        wire::as_text(destroy != 0 ? self.server.save_and_destroy(ids) : self.server.save(ids)));
  });
}

throng_status throng_server_restore(throng_server* server, const void* saved, uint64_t size,
                                    throng_player owner, throng_restored* restored) {
  return guard(__func__, server, [&](throng_server& self) {
    const OutStruct answer(restored, "restored");
    const RestoreResult result =
        self.server.restore(bytes_of(saved, size, "saved"), self.present_or_none(owner));
    FrameArena& arena = self.binding.arena();
    answer.give(
        {.actors = self.binding.to_array(result.actors),
         .problems = arena.allocate(result.problems,
                                    [&](const std::string& line) { return arena.allocate(line); }),
         .rest = arena.allocate(wire::as_text(result.rest))});
  });
}

throng_status throng_server_find(throng_server* server, throng_lasting_id id, throng_actor* actor) {
  return guard(__func__, server, [&](throng_server& self) -> throng_status {
    const ActorId found = self.server.find({.high = id.high, .low = id.low});
    need(actor, "actor") = to_c(found);
    return found ? THRONG_OK : THRONG_NOTHING;
  });
}

throng_status throng_server_set_user_id(throng_server* server, throng_player player,
                                        throng_bytes id) {
  return guard(__func__, server, [&](throng_server& self) {
    self.server.set_user_id(self.present(player), text_of(id, "id"));
  });
}

throng_status throng_server_save_soon(throng_server* server, uint64_t* tick) {
  return guard(__func__, server, [&](throng_server& self) {
    std::uint64_t& awaited = need(tick, "tick");
    awaited = self.host.save_soon();
  });
}
