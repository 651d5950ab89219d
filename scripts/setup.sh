# Sourced by the other scripts: moves to the project's root, and defines what they share.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."
# For new build directories. Make leaves a core idle between targets.
export CMAKE_GENERATOR=Ninja

# install_packages GROUP...: installs what is missing from those groups of packages.txt.
install_packages() {
  local group package missing=() as_root=()
  for group in "$@"; do
    for package in $(sed -n "s/^$group //p" scripts/packages.txt); do
      [[ $(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
        missing+=("$package")
    done
  done
  ((${#missing[@]})) || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  ((EUID == 0)) || as_root=(sudo)
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# build TARGET [CMAKE_OPTION...]: configures build/ and builds one target there. All scripts use the
# same compiler flags, so that none compiles again what another has built.
build() {
  cmake -S . -B build -DCOLLSIM_WARNINGS_AS_ERRORS=ON "${@:2}"
  cmake --build build --parallel "$(nproc)" --target "$1"
}

# Prints the command for clang, which left alone would take the C++ library of Debian's older GCC.
# It then takes GCC's linker too, which may have a sysroot of its own.
clang_command() {
  echo "clang++-22 --sysroot=/ --gcc-install-dir=$(dirname "$(g++ -print-libgcc-file-name)")"
}

# build_sanitized DIRECTORY TARGET...: builds those targets there with the sanitizers, unoptimised.
build_sanitized() {
  CXX=$(clang_command) cmake -S . -B "$1" -DCMAKE_BUILD_TYPE=None \
    -DCOLLSIM_SANITIZE=ON -DCOLLSIM_BUILD_TESTS=ON
  cmake --build "$1" --parallel "$(nproc)" --target "${@:2}"
}
