#!/usr/bin/env bash
# The C# and SWIG steps of ./run: build, demo, test [unit|swig|package [OPTION...]], lint, pack, bundle DIR, bench.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
cd "$root"

solution=bindings/dotnet/Cubind.slnx
artifacts=$CUBIND_BUILD_DIR/dotnet
programs=(Samples Cubind.Bench Cubind.Tests Cubind.Swig.Tests)

export MSBUILDDISABLENODEREUSE=1

# The compiler's server saves a start for each project, but must not outlive this script.
msbuild() {
  trap 'dotnet build-server shutdown --vbcscompiler >/dev/null' EXIT
  quietly dotnet "$@" --configuration Release
}

# Builds the given project, or all.
build_projects() {
  if is_bundle; then return; fi
  if (($# == 0)); then build cubind cubind_cli swig; else build cubind; fi
  msbuild build "${1:-$solution}"
}

program() { dotnet "$artifacts/bin/$1/release/$1.dll" "${@:2}"; }

# Runs a test program, and shows each reason for skipping once, with a count.
xunit() {
  program "$1" -noLogo -noColor "${@:2}" | awk '
    / \[SKIP\]$/ { getline; $1 = $1; ++skipped[$0]; next }
    !/^  (Discover|Starting|Finished)/
    END { for (reason in skipped) print "Skipped " skipped[reason] ": " reason }'
}

pack() {
  local native=$artifacts/native command=$artifacts/tools/cubind file
  build cubind_cli
  rm -rf "$native" dist/Cubind.*.nupkg
  mkdir -p "$native" "$artifacts/tools"
  cp -L "$CUBIND_LIBRARY" "$native"
  # What comes from the environment travels. The C library, the driver and NVRTC are the user's own.
  ldd "$CUBIND_BUILD_DIR/bin/cubind" | awk -v tools="$CONDA_PREFIX/" 'index($3, tools) == 1 { print $3 }' |
    xargs -r cp -L -t "$native"
  for file in "$native"/*; do
    "${CC%gcc}strip" --strip-debug "$file"
    # shellcheck disable=SC2016
    patchelf --set-rpath '$ORIGIN' "$file"
  done
  "${CC%gcc}strip" -o "$command" "$CUBIND_BUILD_DIR/bin/cubind"
  # The package has the library under its plain name alone. An RPATH comes before the user's LD_LIBRARY_PATH.
  patchelf --replace-needed "$(patchelf --print-soname "$CUBIND_LIBRARY")" libcubind.so "$command"
  # shellcheck disable=SC2016
  patchelf --force-rpath --set-rpath '$ORIGIN/../../runtimes/linux-x64/native' "$command"
  msbuild pack bindings/dotnet/Cubind --output dist
  ls dist/Cubind.*.nupkg
}

make_consumer() { pack >/dev/null && tests/dotnet/consumer/make.sh dist "$artifacts"; }

# A bundle has the consumer ready made, and no SDK.
test_package() {
  { is_bundle || make_consumer; } && tests/dotnet/consumer/check.sh "$artifacts" &&
    { is_bundle || python3 -m pytest tests/dotnet/consumer "$@"; }
}
test_unit() { xunit Cubind.Tests "$@"; }
test_swig() {
  local status=0
  xunit Cubind.Swig.Tests || status=1
  python3 -m pytest tests/swig "$@" || status=1
  return $status
}

run_tests() {
  build_projects
  case ${1:-all} in
    all) for suite in unit swig package; do step "C# and SWIG: $suite" "test_$suite"; done ;;
    unit | swig | package) step "C# and SWIG: $1" "test_$1" "${@:2}" ;;
    *) die "no C# suite is called '$1'; there are unit, swig and package" ;;
  esac
  finish
}

lint() {
  # The build runs the analysers, with warnings as errors.
  build_projects
  local files
  mapfile -t files < <(source_files cs)
  dotnet format whitespace . --folder --verify-no-changes --include "${files[@]}"
}

# Prints the path of an archive of the .NET runtime, which is slow to pack and so is kept.
packed_runtime() {
  local frameworks=("$DOTNET_ROOT"/shared/Microsoft.NETCore.App/*)
  local archive=$artifacts/runtime-${frameworks[-1]##*/}.tar.xz
  if [[ ! -e $archive ]]; then
    # Left out: debuggers, tracing, and large libraries that nothing here loads.
    tar -c -C "$DOTNET_ROOT" --dereference --transform 's,^,runtime/,' --exclude 'libmscord*' \
      --exclude createdump --exclude 'libclrgc*' --exclude 'libcoreclrtraceptprovider.so' \
      --exclude 'Microsoft.VisualBasic.Core.dll' --exclude 'System.Private.DataContractSerialization.dll' \
      --exclude 'System.Data.Common.dll' dotnet host "${frameworks[-1]#"$DOTNET_ROOT/"}" | xz -T0 >"$archive.part"
    mv "$archive.part" "$archive"
  fi
  echo "$archive"
}

bundle() {
  local into=$1/build name
  build_projects
  # Compiling ahead of time is slow, so the consumer is kept until its code, or its embedded programs, could differ.
  local consumer=$artifacts/consumer/native/Consumer
  if [[ ! -e $consumer || $(find bindings/{cli,dotnet} core samples/{csharp,kernels} tests/dotnet/consumer \
    docs/guide/csharp.md -type f -newer "$consumer") ]]; then make_consumer; fi

  mkdir -p "$into"/{dotnet,lib,swig/{python,csharp}}
  cp "$(packed_runtime)" "$into/dotnet/runtime.tar.xz"
  for name in "${programs[@]}"; do
    mkdir -p "$into/dotnet/bin/$name"
    cp -r "$artifacts/bin/$name/release" "$into/dotnet/bin/$name"
  done
  mkdir "$into/dotnet/consumer"
  tar -c -C "$artifacts/consumer" --exclude 'lib*.so*' native expected.txt | tar -x -C "$into/dotnet/consumer"
  cp "$CUBIND_BUILD_DIR/swig/csharp/Api.g.cs" "$into/swig/csharp"
  cp "$CUBIND_BUILD_DIR"/swig/python/{cubind_swig.py,_cubind_swig.so} "$into/swig/python"
  # shellcheck disable=SC2016
  patchelf --set-rpath '$ORIGIN/../../lib' "$into/swig/python/_cubind_swig.so"
}

case ${1:-} in
  build) build_projects ;;
  demo) build_projects samples/csharp && program Samples ;;
  bench) build_projects tests/bench/dotnet && program Cubind.Bench ;;
  test) run_tests "${@:2}" ;;
  lint) lint ;;
  pack) pack ;;
  bundle) bundle "${2:?bundle needs a folder}" ;;
  *) die "usage: scripts/dotnet.sh build|demo|test|lint|pack|bundle DIR|bench" ;;
esac
