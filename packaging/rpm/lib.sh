# shellcheck shell=bash
# For scripts/package: a build that needs only glibc 2.28 and PAM of the machine that runs it.

# The versions are Debian 12's, where the code or a borrowed archive depends on them.
CONDA_PACKAGES=(sysroot_linux-64=2.28 gxx_impl_linux-64=12 libprotobuf=3.21.12 libabseil-static=20220623 fmt=9 spdlog
  libboost-headers cpp-expected nlohmann_json libsqlite openssl=3 zlib zstd-static libhwloc libpmix=5 jemalloc libpq=15)

# fetch_tools FOLDER: what cmake/old_glibc.cmake expects.
fetch_tools() {
  local debian=$1/debian libraries=/usr/lib/x86_64-linux-gnu
  [[ $(cat "$1/packages" 2>/dev/null) != "${CONDA_PACKAGES[*]}" ]] || return 0
  command -v micromamba >/dev/null || { echo 'The RPMs need micromamba on PATH.' >&2 && return 1; }
  rm -rf "$1"
  # OpenSSL, Kerberos and PMIx seek settings and plugins under their prefix. That must be a folder of root's.
  micromamba create -qy -p "$1/conda" --relocate-prefix /usr/lib/allot --override-channels -c conda-forge \
    "${CONDA_PACKAGES[@]}"

  # An archive names no versions of glibc's symbols, so the link shows whether these two are fit.
  mkdir -p "$debian"/{include,lib/pkgconfig}
  cp -L $libraries/{libprotobuf.a,libprotobuf-lite.a,liblua5.4-c++.a,libpam.so} "$debian/lib"
  cp -rL /usr/include/{lua5.4,security} /usr/include/x86_64-linux-gnu/lua5.4-deb-multiarch.h \
    $libraries/pmix2/include/* "$debian/include"
  printf '%s\n' 'Name: pmix' "Description: Debian's headers, and conda-forge's library" \
    "Version: $(pkgconf --modversion pmix)" "Libs: -L$1/conda/lib -lpmix" >"$debian/lib/pkgconfig/pmix.pc"
  echo "${CONDA_PACKAGES[*]}" >"$1/packages"
}

# bundle_libraries BUILD TOOLS BUNDLE: copies what the programs load from conda-forge, with its licences.
bundle_libraries() {
  local library record source
  rm -rf "$3"
  mkdir -p "$3"/{lib,licenses}
  for library in $(LD_LIBRARY_PATH=$2/conda/lib ldd "$1"/bin/allot* | grep -oP " => \K$2/conda/\S+" |
    xargs -n 1 basename | sort -u); do
    install -m 755 "$2/conda/lib/$library" "$3/lib"
    record=$(grep -lF "\"lib/$library\"" "$2"/conda/conda-meta/*.json | head -n 1)
    source=$(grep -oP '"extracted_package_dir": *"\K[^"]+' "$record")/info/licenses
    mkdir -p "$3/licenses/$(basename "$record" .json)"
    grep -oP '"license": *"\K[^"]+' "$record" >"$3/licenses/$(basename "$record" .json)/SPDX"
    [[ ! -d $source ]] || cp -rT "$source" "$3/licenses/$(basename "$record" .json)"
  done
}

# check_glibc FILE...: fails if any needs more than glibc 2.28.
check_glibc() {
  local file newest
  for file; do
    newest=$(readelf --version-info "$file" | grep -oP 'Name: GLIBC_\K[0-9.]+' | sort -V | tail -n 1)
    printf '%s\n' "$newest" 2.28 | sort -CV || { echo "$file needs glibc $newest" >&2 && return 1; }
  done
}
