#!/usr/bin/env bash
# ./run fuzz: runs every harness, or those that are named, under libFuzzer with ASan and UBSan.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
need_checkout
cd "$root"

folder=$CUBIND_BUILD_DIR/fuzz
tools=$folder/tools

harnesses=()
options=()
for argument; do
  if [[ $argument == -* ]]; then options+=("$argument"); else harnesses+=("$argument"); fi
done
if ((${#harnesses[@]} == 0)); then harnesses=(image dwarf program path type_name value scan); fi

# Only fuzzing needs clang's runtime, so it stays out of .env/.
if [[ ! -e $tools/bin/clang++ ]]; then
  manager=$(package_manager)
  echo "Installing clang into $tools" >&2
  quietly "$manager" create -y -p "$tools" -c conda-forge {clangxx,compiler-rt,llvm-tools}=22
fi

flags=(-O1 -gline-tables-only -D_GLIBCXX_ASSERTIONS -fno-sanitize-recover=all -fsanitize={fuzzer-no-link,address,undefined})
if [[ ! -e $folder/build/build.ninja ]]; then
  CC=$tools/bin/clang CXX=$tools/bin/clang++ quietly cmake -S "$root" -B "$folder/build" -G Ninja \
    -DCMAKE_BUILD_TYPE=Fuzz -DCMAKE_CXX_FLAGS="${flags[*]}" -DCUBIND_BUILD_TESTS=ON -DCUBIND_LIBFUZZER=ON
fi
CUBIND_BUILD_DIR=$folder/build build fuzz

export CUBIND_CACHE_DIR=$folder/cache ASAN_SYMBOLIZER_PATH=$tools/bin/llvm-symbolizer
# Recording a stack for every allocation, and a heap frame for every call, would take most of the time.
export UBSAN_OPTIONS=print_stacktrace=1 ASAN_OPTIONS=malloc_context_size=0:detect_stack_use_after_return=0

fuzz() {
  local corpus=$folder/corpus/$1 kept=()
  mkdir -p "$corpus"
  if [[ -d tests/fuzz/inputs/$1 ]]; then kept=("tests/fuzz/inputs/$1"); fi
  # Leaks are looked for once, at the exit: after each input, the caches that grow would keep setting it off.
  time CUBIND_FUZZ=$1 CUBIND_FUZZ_SEEDS=$corpus "$folder/build/bin/fuzz" -max_total_time=600 -timeout=20 \
    -detect_leaks=0 -verbosity=0 -print_funcs=0 -print_final_stats=1 -artifact_prefix="$folder/$1-" "${options[@]}" \
    "$corpus" "${kept[@]}"
}

for harness in "${harnesses[@]}"; do step "$harness" fuzz "$harness"; done
finish
