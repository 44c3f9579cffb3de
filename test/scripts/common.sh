# shellcheck shell=bash
# Sourced by the other scripts: strict mode, the top of the checkout as working directory, helpers.

set -euo pipefail
caller_dir=$PWD
cd "$(dirname "${BASH_SOURCE[0]}")/../.."

export PG_CONFIG=${PG_CONFIG:-pg_config}

die() {
    echo "${0##*/}: $*" >&2
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# PostgreSQL refuses to run as root. The other user may be unable to enter the checkout.
as_owner() {
    if ((EUID == 0)); then (cd / && runuser -u nobody -- "$@"); else "$@"; fi
}

# Resolve a path as the caller meant it, before we changed directory.
absolute() {
    (cd "$caller_dir" && realpath -ms -- "$1")
}

# Print the folder of the conda-forge environment NAME, creating it from PACKAGE... if need be.
conda_environment() {
    local dir=${XDG_CACHE_HOME:-$HOME/.cache}/ensemble/$1
    shift
    if [[ $(cat "$dir/.packages" 2>/dev/null) != "$*" ]]; then
        have micromamba || die "micromamba is needed to install these from conda-forge: $*"
        rm -rf "$dir"
        micromamba create -qy -p "$dir" --override-channels -c conda-forge "$@" >&2 || exit
        echo "$*" >"$dir/.packages"
    fi
    echo "$dir"
}

# Copy the sources to $scratch/tree and go there, so that a special build leaves this one alone.
# The folder goes when this script ends. The server's user can enter it, unlike a home folder.
enter_copy() {
    scratch=$(mktemp -d "${TMPDIR:-/tmp}/ensemble.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    chmod 755 "$scratch"
    mkdir "$scratch/tree"
    tar -c --exclude={.git,./build,'*.[od]','*.so'} . | tar -xC "$scratch/tree"
    cd "$scratch/tree"
}

# Point the PG* variables at a new server that has the extension and goes when this script ends.
use_throwaway_server() {
    local exports
    server_dir=$(mktemp -d "${TMPDIR:-/tmp}/ensemble.XXXXXX")
    trap 'test/scripts/server stop "$server_dir"' EXIT
    test/scripts/server install "$server_dir"
    exports=$(test/scripts/server start "$server_dir")
    eval "$exports"
}
