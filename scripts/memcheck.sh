#!/usr/bin/env bash
# ./run test memcheck: runs what uses the GPU under compute-sanitizer. Options go to compute-sanitizer.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

type -P compute-sanitizer >/dev/null || die "memcheck needs the CUDA toolkit's compute-sanitizer on PATH"
export CUBIND_DEVICE=${CUBIND_DEVICE:-cuda}
[[ $CUBIND_DEVICE == cuda* ]] || die "memcheck needs a GPU, but CUBIND_DEVICE is '$CUBIND_DEVICE'"

options=("$@")
logs=$(mktemp -d)
trap 'rm -rf "$logs"' EXIT

# Takes a name, the processes to watch, and a command. The tests provoke the driver's errors, so those are left out.
checked() {
  # The tests that take turns do so only within one temporary folder.
  mkdir "$logs/$1"
  TMPDIR=$logs/$1 timeout 300 compute-sanitizer --tool memcheck --target-processes "$2" --report-api-errors no \
    --require-cuda-init no --launch-timeout 0 --show-backtrace no --error-exitcode 1 \
    --log-file "$logs/$1.findings" "${options[@]}" "${@:3}" >"$logs/$1.output" 2>&1
}

start() {
  while (($(jobs -pr | wc -l) >= $(nproc))); do wait -n || true; done
  {
    # The status can be 0 for a program that was killed before it used the GPU.
    if checked "$@" && ! grep -q "didn't terminate successfully" "$logs/$1.findings"; then
      echo "$1: clean; $(grep . "$logs/$1.output" | tail -n 1)"
    else
      echo "$1: FAILED with status $?" && tail -n 40 "$logs/$1".{findings,output} | tee "$logs/$1.failed"
    fi
  } &
}

# Where the tool cannot watch the GPU, a run without findings would prove nothing.
checked overrun application-only python3 -c '
import cubind
device = cubind.device()
device.compile("__global__ void put(int* p, int i) { p[i] = 1; }").kernel("put")[1, 1](device.zeros(4, "int"), 4)
device.synchronize()' || true
grep -q 'Invalid __global__ write' "$logs/overrun.findings" ||
  die "compute-sanitizer did not find a deliberate overrun: $(cat "$logs"/overrun.*)"
echo "A deliberate overrun was found"

pytest=(python3 -m pytest -q -p no:cacheprovider -m 'not outside_memcheck')
start test_capi application-only "$CUBIND_BUILD_DIR/bin/test_capi" --gtest_brief=1
# The two tests with a thread that collects without a pause are too slow here.
start test_runtime application-only "$CUBIND_BUILD_DIR/bin/test_runtime" --gtest_brief=1 \
  --gtest_filter='-*AnotherThreadCollects*:*AlwaysOnTheMove*'
for name in Cubind.Tests Cubind.Swig.Tests; do
  start "$name" application-only dotnet "$CUBIND_BUILD_DIR/dotnet/bin/$name/release/$name.dll" -noLogo -noColor
done
for path in tests/python/test_*.py tests/swig; do
  name=$(basename "$path" .py)
  # Watching child processes makes each one slow to start, so it is for the tests whose GPU work is there.
  case $name in
    test_compatibility | test_docs | test_interop | test_process) processes=all ;;
    *) processes=application-only ;;
  esac
  start "$name" "$processes" "${pytest[@]}" "$path"
done
start doctor all "$CUBIND_BUILD_DIR/bin/cubind" doctor
start samples all scripts/demo.sh
wait

for mark in "$logs"/*.failed; do
  if [[ -e $mark ]]; then failures+=("$(basename "$mark" .failed)"); fi
done
finish
