#!/usr/bin/env bash
# ./run wheel: makes the sdist, and from that the wheel, in dist/ or in the given folder.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
need_checkout
output=${1:-$root/dist}

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

# With the folder name and the flags of `./run build`, nothing that it compiled is compiled again.
TMPDIR=$scratch CMAKE_CXX_COMPILER_LAUNCHER=$(sharing_objects "$scratch") \
  quietly python3 -m build --no-isolation --outdir "$scratch/plain" -Cbuild-dir=build \
  -Ccmake.define.CUBIND_WARNINGS_AS_ERRORS=ON -Cinstall.components=wheel "$root"

# auditwheel copies in the dependencies under names that no other package's copies have, and refuses the tag if
# anything needs a newer system than it promises.
LD_LIBRARY_PATH=$CONDA_PREFIX/lib quietly auditwheel repair --plat "manylinux_2_28_$(uname -m)" --only-plat \
  --lib-sdir "" --wheel-dir "$scratch/repaired" "$scratch"/plain/*.whl

mkdir -p "$output"
rm -f "$output"/cubind-[0-9]*.{whl,tar.gz}
mv "$scratch"/plain/*.tar.gz "$scratch"/repaired/*.whl "$output"
ls "$output"/cubind-[0-9]*.{whl,tar.gz}
