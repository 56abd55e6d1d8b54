# shellcheck shell=bash
# What the scripts share. Sourcing it makes the checkout the working folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# Installs those packages of the given groups in packages.txt that are missing.
need_packages() {
  local wanted missing=() package as_root=()
  mapfile -t wanted < <(printf '^%s \n' "$@" | grep -f - scripts/packages.txt | cut -d' ' -f2- | tr ' ' '\n')
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. The build needs your system's equivalents of: ${wanted[*]}" >&2
    return
  fi
  for package in "${wanted[@]}"; do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing ${missing[*]}" >&2
  if ((EUID != 0)); then
    as_root=(sudo)
    sudo true || fail "Packages are missing, and sudo is not available. Have an administrator run:" \
      "  apt-get install ${missing[*]}" "docs/cluster.md says how to build without root."
  fi
  # One unreachable source makes the update fail, though the others may have all that is needed.
  "${as_root[@]}" apt-get -qq update || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null
}

# configure FOLDER [CMAKE OPTION...]. A folder that is already configured keeps its generator and layout.
configure() {
  local folder=$1 first=()
  shift
  [[ -e $folder/CMakeCache.txt ]] || first=(-G Ninja -DCMAKE_UNITY_BUILD=ON)
  cmake -S . -B "$folder" --log-level=WARNING "${first[@]}" "$@"
}

# compile FOLDER [TARGET...], with as many compilers as there are cores, and 1.5 GB for each.
compile() {
  local folder=$1 jobs
  shift
  jobs=$(awk -v cores="$(nproc)" '/^MemAvailable/ { n = int($2 / 1.5e6); print (n < 1 ? 1 : n < cores ? n : cores) }' \
    /proc/meminfo)
  cmake --build "$folder" --parallel "${CMAKE_BUILD_PARALLEL_LEVEL:-$jobs}" --target "${@:-all}"
}

# Builds the given targets in build/, without asking for the tests' packages unless they are already in use.
build_targets() {
  need_packages build
  [[ -e build/build.ninja || -e build/Makefile ]] || configure build -DBUILD_TESTING=OFF
  compile build "$@"
}
