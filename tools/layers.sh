#!/usr/bin/env bash
# Checks that each of the given files includes only what its folder may. Run it from the root.
set -euo pipefail
shopt -s extglob

# The lower layers know these public headers, but not the schema, the server or the client.
values='<throng/(address|close_reason|error|faults|policy|server_config|stats|transport|types)\.hpp>'
public='<throng/'
below_engine="$public|\"(io|scheduler|relevancy)/"

# The first pattern that matches a file gives the project's headers that it may include.
project_headers() {
  case $1 in
    include/*) allowed=$public ;;
    io/*) allowed="$values|\"io/" ;;
    scheduler/*) allowed="$values|\"scheduler/" ;;
    relevancy/*) allowed="$values|\"relevancy/" ;;
    engine/wire/*) allowed="$public|\"engine/wire/" ;;
    engine/link/*) allowed="$public|\"io/|\"engine/(wire|link)/" ;;
    engine/schema/*) allowed="$public|\"io/|\"engine/(wire|link|schema)/" ;;
    engine/replication/*) allowed="$below_engine|\"engine/(wire|link|schema|replication)/" ;;
    engine/session/*) allowed="$below_engine|\"engine/(wire|link|schema|replication|session)/" ;;
    engine/client/*)
      allowed="$public|\"io/|\"engine/(wire|link|schema|replication|session|client)/"
      ;;
    engine/server/* | engine/record/*) allowed="$below_engine|\"engine/" ;;
    host/*) allowed="$public|\"(engine|host)/" ;;
    capi/server*) allowed="$public|\"(engine|host|capi)/" ;;
    capi/*) allowed="$public|\"engine/(wire|schema|replication|client)/|\"capi/" ;;
    bench/workloads/*) allowed="$public|\"bench/workloads/" ;;
    bench/*) allowed="$below_engine|\"(engine|host|bench)/" ;;
    cli/*) allowed="$public|\"(host|bench|cli)/" ;;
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
      [[ $header =~ ^($allowed) ]] || reason='tools/layers.sh lists what this folder may include'
      ;;
    '<'@(io|scheduler|relevancy|engine|host|capi|bench|cli|tests)/*) reason='put it in quotes' ;;
    '<toml'*) [[ $file == host/* ]] || reason='only host/ parses TOML' ;;
    '<catch2/'*) [[ $file == tests/support/catch.hpp ]] || reason='use tests/support/catch.hpp' ;;
    '<'@(tbb|oneapi)/*) [[ $file == scheduler/* ]] || reason='only scheduler/ uses oneTBB' ;;
    '<'@(liburing|concurrentqueue)*) [[ $file == io/* ]] || reason='only io/ uses it' ;;
    '<enet/'*) [[ $file == bench/* ]] || reason='only bench/ uses ENet' ;;
  esac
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
