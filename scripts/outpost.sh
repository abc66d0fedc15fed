#!/usr/bin/env bash
# Runs the outpost with these arguments, and serves its page while it does. With `--servers 2` it
# also runs NATS and the east, and the arguments are for the west.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

outpost=$root/build/release/examples/outpost/outpost
servers=1
arguments=()
while (($# > 0)); do
  case $1 in
    --servers=*) servers=${1#*=} ;;
    --servers) servers=${2:-} && { shift || true; } ;;
    *) arguments+=("$1") ;;
  esac
  shift || true
done
[[ $servers == [12] ]] || misuse "--servers takes 1 or 2"

# The last to start is the first to stop, so the east still has NATS while it saves.
helpers=()
stop_helpers() {
  local helper
  for helper in "${helpers[@]}"; do
    kill "$helper" 2>/dev/null || true
    wait "$helper" || true
  done
}
trap stop_helpers EXIT

if "$root/scripts/web.sh"; then
  "$outpost" --print-schema >"$root/build/web/outpost.json"
  node "$root/examples/outpost/web/serve.js" "$root/build/web/package/src" \
    "$root/build/web/outpost.json" "${THRONG_PAGE_PORT:-8080}" &
  helpers=($!)
else
  say "so there is no page, and the bots play alone"
fi

west=()
if ((servers == 2)); then
  need_packages nats-server
  port=${THRONG_NATS_PORT:-14222}
  log=$root/build/nats.log
  : >"$log"
  PATH=$PATH:/usr/sbin nats-server --addr 127.0.0.1 --port "$port" --jetstream \
    --store_dir "$root/build/nats" 2>"$log" &
  helpers=($! "${helpers[@]}")
  until grep -q 'Server is ready' "$log"; do
    kill -0 $! 2>/dev/null || fail "NATS did not start: $(tail -n 1 "$log"). Try THRONG_NATS_PORT."
    sleep 0.1
  done
  both=(--config "$root/examples/outpost/two-zones.toml" --set "cluster.nats=nats://127.0.0.1:$port")
  "$outpost" "${both[@]}" --set cluster.name=east --set store.file=outpost-east.db --bots 0 \
    --listen 127.0.0.1:0 --set websocket.listen=127.0.0.1:0 > >(sed -u 's/^/east: /') &
  helpers=($! "${helpers[@]}")
  west=("${both[@]}" --set cluster.name=west --set store.file=outpost-west.db)
fi
"$outpost" --set websocket.listen=127.0.0.1:7778 "${west[@]}" "${arguments[@]}"
