#!/usr/bin/env bash
# ./run bench: measures cubind beside bare C and its peers.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"

build cubind_bench
PYTHONPATH=$root/tests:$PYTHONPATH exec python3 -m bench "$@"
