# shellcheck shell=bash
# What the scripts share. Sourcing it makes the checkout the working folder.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

fail() {
  printf '%s\n' "$@" >&2
  exit 1
}

# The version of Clang and its tools: 16, or the nearest that this release has.
llvm_version() {
  local known version
  known=$(apt-cache pkgnames clang-tidy- 2>/dev/null || true)
  for version in 16 17 18 19 20 21 15; do
    if grep -qx "clang-tidy-$version" <<<"$known" || command -v "clang-tidy-$version" >/dev/null; then
      echo "$version"
      return
    fi
  done
  echo 16
}

# The packages of the given groups in packages.txt, one a line.
listed_packages() {
  local listed
  listed=$(printf '^%s \n' "$@" | grep -f - scripts/packages.txt | cut -d' ' -f2- | tr ' ' '\n')
  [[ $listed != *LLVM* ]] || listed=${listed//LLVM/$(llvm_version)}
  echo "$listed"
}

missing_packages() {
  local package
  for package in $(listed_packages "$@"); do
    dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null | grep -qx installed || echo "$package"
  done
}

# Installs those packages of the given groups that are missing.
need_packages() {
  local missing as_root=() without_root="scripts/install needs neither root nor these packages: see docs/cluster.md."
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. The build needs your system's equivalents of: $(listed_packages "$@" | xargs)" >&2
    return
  fi
  mapfile -t missing < <(missing_packages "$@")
  ((${#missing[@]})) || return 0

  if ((EUID != 0)); then
    as_root=(sudo)
    sudo true || fail "Packages are missing, and sudo is not available. Have an administrator run:" \
      "  apt-get install ${missing[*]}" "$without_root"
  fi
  # One unreachable source makes the update fail, though the others may have all that is needed.
  "${as_root[@]}" apt-get -qq update || true
  mapfile -t missing < <(missing_packages "$@") # The update may have shown another version of Clang.
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get -qq install -y --no-install-recommends "${missing[@]}" >/dev/null ||
    fail "The packages could not be installed." "$without_root"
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

# conda_environment FOLDER FILE makes the environment that the file lists, unless it is there already, and activates it.
conda_environment() {
  local folder=$1 file=$2 made_from=$1/conda-meta/fanin-environment.yml
  command -v micromamba >/dev/null || fail "This needs micromamba, a single file that anyone can install:" \
    "  https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html"
  if ! cmp -s "$file" "$made_from"; then
    local verb=create
    [[ ! -d $folder/conda-meta ]] || verb=install
    micromamba "$verb" --yes --quiet --prefix "$folder" --file "$file"
    cp "$file" "$made_from"
  fi
  set +u # The packages' activation scripts read variables that are not set.
  eval "$(micromamba shell activate --shell bash --prefix "$folder")"
  set -u
}
