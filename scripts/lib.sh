# shellcheck shell=bash
# What the scripts in this folder share. Sourcing it moves to the top of the checkout.

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

# need_packages PACKAGE...: installs those that are missing, and says which.
need_packages() {
  local package missing=() as_root=()
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so see to the like of these packages yourself: $*" >&2
    return
  fi
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}\n' "$package" 2>/dev/null) == installed* ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0

  echo "Installing Debian packages: ${missing[*]}" >&2
  if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
      echo "There is no sudo here. As root, run: apt-get install ${missing[*]}" >&2
      return 1
    fi
    as_root=(sudo)
  fi
  # One unreachable source fails the update, though the install may well do without it.
  "${as_root[@]}" apt-get update -qq || true
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

LIBRARIES=(libprotobuf-dev libabsl-dev libboost-dev libexpected-dev libfmt-dev libspdlog-dev libsqlite3-dev libssl-dev
  zlib1g-dev libzstd-dev libhwloc-dev libpmix-dev nlohmann-json3-dev libpam0g-dev liblua5.4-dev libjemalloc-dev libpq-dev)
TEST_LIBRARIES=(libgtest-dev libgmock-dev librapidcheck-dev)

need_build_packages() {
  need_packages g++ cmake ninja-build ccache mold protobuf-compiler pkgconf python3 "${LIBRARIES[@]}"
  command -v node >/dev/null || need_packages nodejs
  command -v npm >/dev/null || need_packages npm
}

# need_web_tools: the dashboard's linters and browser driver, in web/node_modules.
need_web_tools() {
  [[ web/node_modules/.package-lock.json -nt web/package-lock.json ]] || npm ci --prefix web --loglevel=error
}

# need_sshd: unpacks it in build/sshd unless the machine has one. To install it would start a server.
need_sshd() {
  need_packages openssh-client libwrap0 libpam-modules
  [[ ! -x /usr/sbin/sshd && ! -x build/sshd/usr/sbin/sshd ]] && command -v apt-get >/dev/null || return 0
  mkdir -p build/sshd
  (cd build/sshd && apt-get download -qq openssh-server && dpkg-deb --extract openssh-server_*.deb .) ||
    echo 'There is no sshd, so the PAM module will not be tested.' >&2
}

need_test_packages() {
  need_build_packages
  need_sshd
  need_packages "${TEST_LIBRARIES[@]}" libbenchmark-dev curl iproute2 jq openssl procps socat sqlite3 tzdata
  need_packages libopenmpi-dev openmpi-bin libmpich12
  need_packages libfaketime mandoc nftables postgresql zsh
  need_packages busybox-static qemu-system-x86
  command -v chromium >/dev/null || need_packages chromium
  need_web_tools
}

need_clang() { need_packages clang-19 libclang-rt-19-dev llvm-19; } # The last names the frames in a report.

# unpack_mpich FOLDER: MPICH's headers and mpiexec, for the tests. Installing them would bring in libslurm.
unpack_mpich() (
  [[ ! -d $1/mpich ]] && command -v apt-get >/dev/null || exit 0
  mkdir -p "$1/mpich.part" && cd "$1/mpich.part" && apt-get download -qq mpich libmpich-dev 2> >(grep -v '^W:' >&2) &&
    dpkg -x mpich_*.deb . && dpkg -x libmpich-dev_*.deb . && rm -r ./*.deb usr/lib && mv ../mpich.part ../mpich
)

# unpack_kernel FOLDER: Debian's kernel and its RAM disk driver, for the tests' guest. Installing them would make
# this machine boot it.
unpack_kernel() (
  [[ ! -d $1/kernel && $(dpkg --print-architecture 2>/dev/null) == amd64 ]] || exit 0
  package=$(apt-cache depends linux-image-cloud-amd64 | sed -n 's/^ *Depends: //p')
  rm -rf "$1/kernel.part" && mkdir -p "$1/kernel.part" && cd "$1/kernel.part" &&
    apt-get download -qq "$package" 2> >(grep -v '^W:' >&2) &&
    dpkg-deb --fsys-tarfile ./*.deb |
    tar -x --wildcards --transform 's|.*/||;s|^vmlinuz.*|vmlinuz|' '*/vmlinuz-*' '*/brd.ko*' &&
    rm ./*.deb && mv ../kernel.part ../kernel
)

# unpack_promtool FOLDER: for the test of /metrics. To install Prometheus would start a server.
unpack_promtool() (
  [[ ! -d $1/promtool ]] && ! command -v promtool >/dev/null && command -v apt-get >/dev/null || exit 0
  rm -rf "$1/promtool.part" && mkdir -p "$1/promtool.part" && cd "$1/promtool.part" &&
    apt-get download -qq prometheus 2> >(grep -v '^W:' >&2) &&
    dpkg-deb --fsys-tarfile ./*.deb | tar -x ./usr/bin/promtool && rm ./*.deb && mv ../promtool.part ../promtool
)

# install_client_generator FOLDER: what makes a client from our OpenAPI description, for the tests.
install_client_generator() {
  local folder=$1/rest-client
  cmp -s tests/rest-client/package-lock.json "$folder/installed" && return
  command -v npm >/dev/null || need_packages npm
  mkdir -p "$folder" && cp tests/rest-client/package*.json "$folder"
  npm ci --prefix "$folder" --ignore-scripts --no-audit --no-fund --loglevel=error >/dev/null
  cp tests/rest-client/package-lock.json "$folder/installed"
}

# configure FOLDER TYPE [CMAKE_OPTION...]: a build with one translation unit for each target.
configure() {
  cmake -S . -B "$1" -G Ninja --log-level=WARNING -DCMAKE_BUILD_TYPE="$2" -DCMAKE_UNITY_BUILD=ON "${@:3}"
}

# build_simulation: the optimised fault simulation, in build-simulation.
build_simulation() {
  need_test_packages
  configure build-simulation Release -DALLOT_TESTS=ON -DALLOT_PATCHED_SOURCE="$PWD/build-simulation/patched.cpp"
  compile build-simulation simulate_faults
}

# compile FOLDER [NINJA_ARGUMENT...]: one job a core, since each job is a whole target.
compile() {
  ninja -C "$1" -j "${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}" "${@:2}"
}
