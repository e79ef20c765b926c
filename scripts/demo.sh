#!/usr/bin/env bash
# ./run demo: prints the device, and runs the samples in each language.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

build samples

# Naming the device shows the warning about a missing GPU once, and not for every sample.
device=$(python3 -c 'import cubind; dev = cubind.device(); print(dev.id, dev.name)')
export CUBIND_DEVICE=${device%% *}
echo "Device: $CUBIND_DEVICE (${device#* })"

run_c() {
  local sample status=0
  for sample in samples/c/*.c; do "$CUBIND_BUILD_DIR/bin/sample_$(basename "$sample" .c)" || status=1; done
  return $status
}

run_python() {
  local sample status=0
  for sample in samples/python/*.py; do python3 "$sample" || status=1; done
  return $status
}

step C run_c
step Python run_python
if [[ ${1:-} != --no-dotnet ]]; then step "C#" dotnet_step demo; fi
finish
