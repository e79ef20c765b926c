#!/usr/bin/env bash
# ./run lint: runs every linter, or those that are named.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$0")/common.sh"
need_checkout
cd "$root"

lint_format() { source_files c cpp h cu cuh | xargs clang-format --dry-run --Werror; }
lint_shell() { source_files sh | xargs shellcheck --external-sources run .ci/run; }
lint_dotnet() { dotnet_step lint; }

lint_python() {
  local files
  # Given the folder, ruff would also reformat the examples in the docs.
  mapfile -t files < <(source_files py)
  ruff check "${files[@]}" && ruff format --check "${files[@]}" && mypy && python3 scripts/declarations.py --check
}

# Files that are compiled as one unit are checked through it.
compiled_files() {
  local file commands=$CUBIND_BUILD_DIR/compile_commands.json
  source_files c cpp | while read -r file; do
    if grep -qF "/$file\"" "$commands"; then echo "$file"; fi
  done
  sed -n 's|^ *"file": "\(.*/Unity/.*\)".*|\1|p' "$commands"
}

lint_tidy() {
  # Some sources include headers that the build generates.
  build || return
  compiled_files | xargs -n 1 -P "$(nproc)" \
    clang-tidy --quiet --config-file=.clang-tidy -p "$CUBIND_BUILD_DIR" --extra-arg=-Wno-error
}

if (($# == 0)); then set -- format python shell tidy dotnet; fi
for check; do
  [[ $(type -t "lint_$check") ]] || die "no linter is called '$check'; there are format, tidy, python, shell and dotnet"
done
for check; do step "$check" "lint_$check"; done
finish
