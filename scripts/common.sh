# shellcheck shell=bash
# What ./run and the scripts that it calls have in common.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
failures=()

die() {
  echo "run: $*" >&2
  exit 1
}

is_bundle() { [[ -e $root/.bundle ]]; }

need_checkout() {
  if is_bundle; then die "a bundle can only test, demo, bench and exec"; fi
}

package_manager() {
  local manager
  # Shell hooks define these as functions, which a script does not see, and name the program in a variable.
  manager=$(type -P micromamba "${MAMBA_EXE:-mamba}" mamba "${CONDA_EXE:-conda}" conda | sed -n 1p) || true
  [[ $manager ]] || die "found none of micromamba, mamba and conda, which install the tools into .env/.
Install one (micromamba is a single file: https://mamba.readthedocs.io), or build with your own
tools as docs/internals/development.md describes."
  echo "$manager"
}

# Runs a command, and shows its output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  echo "$output" >&2
  return 1
}

# A compiler launcher through which builds in different places share their objects. It makes the paths in the given
# folders relative.
sharing_objects() { echo "ccache;cache_dir=$CUBIND_BUILD_DIR/ccache;max_size=500M;sloppiness=locale;base_dir=$1"; }

configure() {
  # Not the whole checkout, since the other builds name .env/ by its full path.
  local ours=$root/core:$root/capi:$root/bindings:$CUBIND_BUILD_DIR
  quietly cmake -S "$root" -B "$CUBIND_BUILD_DIR" -G Ninja -DCUBIND_BUILD_TESTS=ON -DCUBIND_WARNINGS_AS_ERRORS=ON \
    -DCMAKE_CXX_COMPILER_LAUNCHER="$(sharing_objects "$ours")"
}

# Builds the given targets, or all. Standard output stays clean for `./run exec`.
# shellcheck disable=SC2120
build() (
  if is_bundle; then return; fi
  mkdir -p "$CUBIND_BUILD_DIR"
  # Two ninjas in one folder corrupt its log.
  exec 9<"$CUBIND_BUILD_DIR"
  flock 9
  python3 "$root/scripts/declarations.py" || return
  if [[ ! -e $CUBIND_BUILD_DIR/build.ninja ]]; then
    echo "Building in $CUBIND_BUILD_DIR" >&2
    configure || return
  fi
  if [[ -t 2 ]]; then
    ninja -C "$CUBIND_BUILD_DIR" "$@" >&2
  else
    quietly ninja --quiet -C "$CUBIND_BUILD_DIR" "$@"
  fi
)

dotnet_step() {
  if [[ -x $root/scripts/dotnet.sh ]]; then (cd "$root" && scripts/dotnet.sh "$@"); fi
}

# Runs a titled command. A failure waits for `finish`, so that one run shows them all.
step() {
  local title=$1 start=$SECONDS
  shift
  echo "== $title"
  if "$@"; then
    echo "== $title: passed in $((SECONDS - start)) s"
  else
    echo "== $title: FAILED"
    failures+=("$title")
  fi
}

finish() {
  if ((${#failures[@]})); then die "failed: ${failures[*]}"; fi
}

# The checkout's own files that end in one of the given extensions, whether committed or not.
source_files() {
  local extension file patterns=()
  for extension; do patterns+=("*.$extension"); done
  git -C "$root" ls-files --cached --others --exclude-standard -- "${patterns[@]}" |
    while read -r file; do
      if [[ -e $root/$file ]]; then echo "$file"; fi
    done
}
