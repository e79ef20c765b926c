#!/usr/bin/env bash
# check.sh ARTIFACTS: runs what make.sh built. A bundle has only the NativeAOT build, and its own native library.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/../../../scripts/common.sh"
consumer=$1/consumer

builds=(native)
if ! is_bundle; then
  builds+=(managed)
  # The package must bring every library that it needs.
  unset CUBIND_LIBRARY LD_LIBRARY_PATH
fi

for build in "${builds[@]}"; do
  cd "$consumer/$build"
  quietly ./Consumer samples
  # A generated class needs no compiler of any kind, and nothing from the cache.
  device=$(CUBIND_NVRTC_DIR=/nonexistent CUBIND_NVCC=/nonexistent CUBIND_HOST_CXX=/nonexistent CUBIND_CACHE_DIR=off \
    ./Consumer typed)
  printed=$(./Consumer)
  diff "$consumer/expected.txt" - <<<"$printed"
  echo "The $build build passed the samples, the layouts and the typed modules on $device, and printed the guide's $(wc -l <<<"$printed") lines"
done
