# shellcheck shell=bash
# What the scripts share. They all work from the top of the source tree.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

# Installs those of the named Debian packages that are missing.
install_packages() {
    if ! command -v dpkg-query >/dev/null; then
        echo "This is not Debian or Ubuntu, so install the equivalents of these yourself: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package in "$@"; do
        dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null | grep -q '^installed' || missing+=("$package")
    done
    [ ${#missing[@]} -gt 0 ] || return 0
    [ "$(id -u)" = 0 ] || as_root=(sudo)
    echo "Installing ${missing[*]}"
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends \
        "${missing[@]}" >/dev/null
}

libraries=(libc6-dev libopen-trace-format2-dev libzstd-dev libxxhash-dev libglib2.0-dev libjansson-dev libiberty-dev
    libdw-dev libzydis-dev zlib1g-dev)

install_build_packages() {
    install_packages gcc g++ meson ninja-build pkgconf libopenmpi-dev openmpi-bin "${libraries[@]}" "$@"
}

# What package.json pins: only the tests and the linters need it.
install_node_packages() {
    command -v npm >/dev/null || install_packages nodejs npm
    [ node_modules/.package-lock.json -nt package-lock.json ] || npm ci --ignore-scripts --loglevel=error >/dev/null
}

# build FOLDER [MESON_OPTION...]
build() {
    local folder=$1 again=()
    shift
    # Packages may have come since the last time.
    [ ! -e "$folder/build.ninja" ] || again=(--reconfigure)
    mkdir -p "$folder"
    meson setup "${again[@]}" "$folder" "$@" >"$folder/setup.log" || { cat "$folder/setup.log"; return 1; }
    sed -n '/^ *Traces$/,/^$/p' "$folder/setup.log"
    ninja -C "$folder" --quiet
}
