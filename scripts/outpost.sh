#!/usr/bin/env bash
# Runs the outpost with these arguments, and serves its page while it does.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"

outpost=$root/build/release/examples/outpost/outpost
if "$root/scripts/web.sh"; then
  "$outpost" --print-schema >"$root/build/web/outpost.json"
  node "$root/examples/outpost/web/serve.js" "$root/build/web/package/src" \
    "$root/build/web/outpost.json" "${THRONG_PAGE_PORT:-8080}" &
  trap 'kill $!' EXIT
else
  say "so there is no page, and the bots play alone"
fi
"$outpost" --set websocket.listen=127.0.0.1:7778 "$@"
