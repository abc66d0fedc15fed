#!/usr/bin/env bash
# Checks that each of the given files includes only what its folder may. Run it from the root.
set -euo pipefail
shopt -s extglob

# The lower layers know these public headers, but not the schema, the server or the client.
values='<throng/(address|close_reason|error|faults|policy|server_config|stats|transport|types)\.hpp>'
public='<throng/'
both_sides="$public|\"(base|io|engine/(wire|schema|link|protocol))/"
client_side="$both_sides|\"engine/client/"
server_side="$both_sides|\"(scheduler|relevancy|engine/server)/"
libraries="$public|\"(base|io|scheduler|relevancy|engine|host)/"

# The first pattern that matches a file gives the project's headers that it may include.
project_headers() {
  case $1 in
    include/*) allowed=$public ;;
    base/*) allowed='"base/' ;;
    io/*) allowed="$values|\"(base|io)/" ;;
    scheduler/*) allowed="$values|\"(base|scheduler)/" ;;
    relevancy/*) allowed="$values|\"(base|relevancy)/" ;;
    engine/wire/*) allowed="$public|\"(base|engine/wire)/" ;;
    engine/schema/*) allowed="$public|\"(base|engine/(wire|schema))/" ;;
    engine/link/*) allowed="$public|\"(base|io|engine/(wire|link))/" ;;
    engine/protocol/*) allowed="$public|\"(base|engine/(wire|schema|protocol))/" ;;
    engine/client/*) allowed=$client_side ;;
    engine/server/*) allowed="$server_side|\"engine/client/client_environment.hpp" ;;
    engine/recording/*) allowed="$server_side|\"engine/recording/" ;;
    host/*) allowed="$public|\"(base|engine|host)/" ;;
    bindings/c/server*) allowed="$public|\"(base|engine|host|bindings/c)/" ;;
    bindings/c/*) allowed="$public|\"(base|engine/(wire|schema|protocol|client)|bindings/c)/" ;;
    bench/workloads/*) allowed="$public|\"(base|bench/workloads)/" ;;
    bench/*) allowed="$libraries|\"bench/" ;;
    tools/*) allowed="$libraries|\"(bench|tools)/" ;;
    cli/*) allowed="$public|\"(host|bench|tools|cli)/" ;;
    examples/*) allowed="$public|\"examples/|\"[^/]*\"" ;;
    tests/*) allowed='' ;;
    *) allowed='^$' ;;
  esac
}

# refusal FILE HEADER: sets `reason` if the file may not include it.
refusal() {
  local file=$1 header=$2 allowed
  case $header in
    *../*) reason='name it from the root of the project' ;;
    '<throng/'* | '"'*)
      project_headers "$file"
      [[ $header =~ ^($allowed) ]] || reason='scripts/layers.sh lists what this folder may include'
      ;;
    '<'@(base|io|scheduler|relevancy|engine|host|bindings|bench|tools|cli|tests)/*)
      reason='put it in quotes'
      ;;
    '<toml'*) [[ $file == @(host/config|tools/bots)/* ]] || reason='it does not read TOML' ;;
    '<catch2/'*) [[ $file == tests/support/catch.hpp ]] || reason='use tests/support/catch.hpp' ;;
    '<'@(tbb|oneapi)/*) [[ $file == scheduler/* ]] || reason='only scheduler/ uses oneTBB' ;;
    '<'@(liburing|concurrentqueue)*) [[ $file == io/* ]] || reason='only io/ uses it' ;;
    '<sqlite3'*) [[ $file == @(host/store|tests)/* ]] || reason='only host/store uses SQLite' ;;
    '<nats'*) [[ $file == @(host/cluster|tests)/* ]] || reason='only host/cluster uses NATS' ;;
    '<boost/'*) [[ $file == io/websocket/* ]] || reason='only io/websocket uses Boost' ;;
    '<enet/'*) [[ $file == bench/* ]] || reason='only bench/ uses ENet' ;;
  esac
  if [[ $header == '"engine/server/server_core.hpp"' && $file != @(engine/server|tests)/* ]]; then
    reason='use engine/server/server_internals.hpp'
  fi
  if [[ $file == include/* && ! $header =~ ^\<(throng/.*|[a-z_]+|std(bool|def|int)\.h)\>$ ]]; then
    reason='a public header includes only the standard library and other public headers'
  fi
}

status=0
while IFS=: read -r file line text; do
  [[ $text =~ [\<\"][^\>\"]+[\>\"] ]] || continue
  header=${BASH_REMATCH[0]}
  reason=
  refusal "$file" "$header"
  if [[ $reason ]]; then
    echo "$file:$line: may not include $header: $reason"
    status=1
  fi
done < <(grep -HnE '^\s*#\s*include' -- "$@")
exit "$status"
