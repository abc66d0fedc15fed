#!/usr/bin/env bash
# Runs every check on the given files and folders, or on the whole project. A check that fails
# does not stop the others, so that one run shows everything.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
# shellcheck source=scripts/common.sh
source "$root/scripts/common.sh"
# shellcheck source=scripts/packages.sh
source "$root/scripts/packages.sh"

files=$(list_files "$@")
mapfile -t code < <(only_cpp <<<"$files")
mapfile -t scripts < <(sed -nE '/\.sh$|^dev$|^\.ci\/run$/p' <<<"$files")
mapfile -t modules < <(sed -n '/\.js$/p' <<<"$files")
mapfile -t yaml < <(sed -nE '/\.ya?ml$/p' <<<"$files")
mapfile -t json < <(sed -n '/\.json$/p' <<<"$files")
cd "$root"

failed=()
# check NAME COMMAND...
check() {
  say "checking $1"
  "${@:2}" || failed+=("$1")
}

if ((${#scripts[@]} > 0)); then
  check shell shellcheck --external-sources "${scripts[@]}"
fi
if ((${#yaml[@]} > 0)); then
  rules='{extends: default, rules: {line-length: {max: 100}, document-start: disable}}'
  check yaml yamllint --strict --config-data "$rules" "${yaml[@]}"
fi
if ((${#json[@]} > 0)); then
  check json jq empty "${json[@]}"
fi
if ((${#modules[@]} > 0)); then
  need_node_modules
  check eslint node_modules/.bin/eslint --max-warnings 0 "${modules[@]}"
  # Two projects, so that the page cannot use what only Node.js has.
  check page-types node_modules/.bin/tsc --project host/admin/page
  check package-types node_modules/.bin/tsc --project bindings/js
  check outpost-types node_modules/.bin/tsc --project examples/outpost/web
  check test-types node_modules/.bin/tsc --project tests/host/admin
fi
if ((${#code[@]} > 0)); then
  check format clang-format-22 --dry-run --Werror "${code[@]}"
  check layers scripts/layers.sh "${code[@]}"
  check portability scripts/portable.sh "${code[@]}"
  check clang-tidy scripts/tidy.sh "${code[@]}"
fi

[[ " ${failed[*]} " != *" format "* ]] || say "./dev format mends the format"
((${#failed[@]} == 0)) || fail "failed: ${failed[*]}"
say "all clean"
