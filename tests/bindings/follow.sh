#!/usr/bin/env bash
# follow.sh PAGE: starts the outpost, and follows the page's "A first client" in an empty folder.
# A block after a line that ends in `NAME`: becomes that file, and a block of sh is run. Only the
# two ports differ from the page.
set -euo pipefail

THRONG=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
export THRONG PATH=$THRONG/build/release:$THRONG/build/release/examples/outpost:$PATH
folder=$(mktemp -d)
exec {log}< <(exec outpost --bots 1 --seconds 300 --listen 127.0.0.1:0 --set store.file= \
  --set websocket.listen=127.0.0.1:0 2>&1 >/dev/null)
server=$!
trap 'kill "$server"; rm -rf "$folder"' EXIT
read -r -t 120 -u "$log" _ _ url
read -r -t 120 -u "$log" _ _ address

sed -n '/^## A first client/,/^## [^A]/p' "$1" |
  sed "s|ws://127.0.0.1:7778|$url|; s|127.0.0.1:7777|$address|" |
  awk -F '`' '
    /^```sh/ { inside = "sh"; next }
    /^```./ { inside = "file"; print "cat >" name " <<\047END\047"; next }
    /^```/ { if (inside == "file") print "END"; inside = ""; next }
    inside { print; next }
    /`:$/ { name = $(NF - 1) }' >"$folder/steps.sh"
mkdir "$folder/game"
said=$(cd "$folder/game" && NUGET_PACKAGES=$folder/nuget timeout 280 bash -e ../steps.sh 2>&1) ||
  status=$?
[[ ${status:-0} == 0 && $said == *"reader has come to the outpost"*"walked to"* ]] || {
  echo "$said"
  exit 1
}
