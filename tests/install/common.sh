# Sourced by each test, whose arguments are the source and the build directory. Moves to an empty one.
set -euo pipefail
source_directory=$1
build_directory=$2
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"

# Installs, moves the tree to a path with a space, and sets $prefix and the PATH.
install_and_move() {
  cmake --install "$build_directory" --prefix "$work/first" >/dev/null
  prefix="$work/moved here"
  mv "$work/first" "$prefix"
  PATH="$prefix/bin:$PATH"
}
