#!/usr/bin/env bash
# `./dev test dotnet`, once scripts/dotnet.sh has packed the binding.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../../.." && pwd)
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

built=$root/build/release
dir=$root/build/dotnet/tests
need_packages mono-devel
need_dotnet

say "checking that the binding declares the whole C API"
functions() { sed 's|//.*||' "$1" | grep -oE '\bthrong_[a-z_]+\(' | sort -u; }
diff <(functions "$root/include/throng/throng.h") <(functions "$root/bindings/csharp/Runtime/Native.cs")

say "building the tests"
mkdir -p "$dir"
cp "$root"/tests/bindings/csharp/*.cs* "$root/build/dotnet/package/Samples~/Outpost/Outpost.cs" "$dir"
exec {log}< <(exec "$built/throng" serve --players 1 --seconds 60 --listen 127.0.0.1:0 \
  --set server.allow_tools=true 2>&1 >/dev/null)
server=$!
read -r -t 120 -u "$log" _ _ address
"$built/throng" schema "$address" --to csharp >"$dir/Bench.cs"
kill "$server"
dotnet build "$dir" --verbosity quiet

say "checking the format"
dotnet format whitespace "$root/bindings/csharp" --folder --verify-no-changes
dotnet format whitespace "$root/tests/bindings/csharp" --folder --verify-no-changes

export LD_LIBRARY_PATH=$built/bindings/c
for program in "dotnet $dir/bin/Debug/net8.0/Tests.dll" "mono $dir/bin/Debug/netstandard2.1/Tests.dll"; do
  say "testing on ${program%% *}"
  $program
  "$built/tests/bindings/churn_judge" udp "$program"
done
unset LD_LIBRARY_PATH

say "following docs/csharp.md"
"$root/tests/bindings/follow.sh" "$root/docs/csharp.md"
say "all passed"
