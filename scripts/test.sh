#!/usr/bin/env bash
# ./run test: runs every suite, or the one that is named.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

# A stale entry must not hide a fault, but what one suite has compiled the next need not.
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export CUBIND_CACHE_DIR=$scratch/cache

# A bundle may run where there is no CTest, which would also hide which tests were skipped.
test_native() {
  local program name status=0
  local -A running=()
  for program in "$CUBIND_BUILD_DIR"/bin/test_*; do
    name=$(basename "$program")
    "$program" --gtest_brief=1 "$@" >"$scratch/$name.log" 2>&1 &
    running[$name]=$!
  done
  for name in "${!running[@]}"; do
    echo "-- $name"
    wait "${running[$name]}" || { status=1 && echo "$name FAILED" >>"$scratch/$name.log"; }
    # Each skipped test repeats its reason.
    awk '/: Skipped$/ { getline; if (!seen[$0]++) print "Skipped: " $0; next } NF && !/^Running main/' \
      "$scratch/$name.log"
  done
  return $status
}

test_samples() { scripts/demo.sh --no-dotnet; }
test_python() { python3 -m pytest -n auto "$@"; }
test_dotnet() { dotnet_step test "$@"; }
test_bench() { quietly scripts/bench.sh --quick --no-dotnet; }

case ${1:-all} in
  all)
    build
    for suite in native samples python dotnet; do step "$suite" "test_$suite"; done
    # A bundle's machine is there to run the benchmark itself.
    if ! is_bundle; then step bench test_bench; fi
    ;;
  native)
    build
    step native test_native "${@:2}"
    ;;
  samples | python | dotnet | bench)
    build cubind
    step "$1" "test_$1" "${@:2}"
    ;;
  *) die "no suite is called '$1'; there are native, samples, python, dotnet and bench" ;;
esac
finish
