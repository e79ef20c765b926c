#!/usr/bin/env bash
# ./run bundle: packs the built library, tests, samples and benchmarks into an archive that runs from anywhere.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
need_checkout
cd "$root"

build
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
bundle=$scratch/cubind
mkdir -p "$bundle"/build/{bin,lib} dist
touch "$bundle/.bundle"

git ls-files -z --cached --others --exclude-standard -- \
  run scripts pyproject.toml LICENSE README.md CHANGELOG.md docs capi/include bindings/python samples tests |
  tar --null --files-from=- --ignore-failed-read -c | tar -x -C "$bundle"

built=("$CUBIND_BUILD_DIR"/bin/* "$CUBIND_BUILD_DIR"/lib/*.so*)
cp -P "$CUBIND_BUILD_DIR"/bin/* "$bundle/build/bin"
cp -P "$CUBIND_BUILD_DIR"/lib/*.so* "$bundle/build/lib"
# What comes from the environment travels. The C library, the driver and NVRTC are the other machine's own.
ldd "${built[@]}" | awk -v tools="$CONDA_PREFIX/" 'index($3, tools) == 1 && $1 !~ /^lib(nvrtc|cuda)/ { print $3 }' |
  sort -u | xargs -r cp -L -t "$bundle/build/lib"
find "$bundle/build" -type f | while read -r file; do
  "${CC%gcc}strip" --strip-debug "$file"
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN/../lib' "$file"
done

dotnet_step bundle "$bundle"

archive=dist/cubind-bundle.tar.xz
tar -c -C "$scratch" cubind | xz -1 -T0 >"$archive"
megabytes=$(($(stat -c %s "$archive") / 1000000))
echo "$archive: $megabytes MB"
((megabytes < 60)) || die "the bundle must stay under 60 MB"
