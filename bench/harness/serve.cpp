#include "bench/harness/serve.hpp"

#include <throng/host/process.hpp>

#include "bench/harness/server_run.hpp"

namespace throng::bench {

ServerReport serve(const ServeOptions& options, const ListeningSink& on_listening) {
  ServerRun run(options.workload, options.config);
  Server& server = run.server();
  const host::StopSignals signals;
  const Tick last =
      options.seconds ? ticks_in(*options.seconds, options.config.server.tick_rate) : never;
  on_listening(server.address(), server.stats());

  run.start_measuring();
  while (run.run_tick()) {
    if (options.between_ticks) {
      options.between_ticks(server);
    }
    if (server.tick() >= last || signals.received()) {
      server.stop();
    }
  }
  run.stop_measuring();
  return run.report();
}

}  // namespace throng::bench
