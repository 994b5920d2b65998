# shellcheck shell=bash
# What the scripts in deploy/ share. Sourced, not run.

# shellcheck disable=SC2034  # Read by the scripts that source this one.
repository=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)

say() { printf '%s\n' "$*" >&2; }

die() {
    say "${0##*/}: $*"
    exit 2
}

# Prints the comment at the top of the running script, and fails.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" >&2
    exit 2
}

# port_in_use PORT [STATE]: asks the kernel's tables, so that nobody else's server is disturbed.
port_in_use() {
    grep -qsE "^ *[0-9]+: [0-9A-F]+:$(printf %04X "$1") [0-9A-F:]+ ${2:-}" /proc/net/tcp /proc/net/tcp6
}

port_listens() { port_in_use "$1" 0A; }
port_is_closed() { ! port_listens "$1"; }

# Below the ephemeral range, so that no client takes the port while its server restarts.
free_port() {
    local port
    while port=$((10000 + SRANDOM % 22000)) && port_in_use "$port"; do :; done
    echo "$port"
}

# wait_until SECONDS COMMAND...
wait_until() {
    local deadline=$((SECONDS + $1))
    shift
    until "$@"; do
        ((SECONDS < deadline)) || return 1
        sleep 0.05
    done
}

# A new folder that PostgreSQL can enter, which as root runs under another user.
new_state_folder() {
    local folder
    folder=$(mktemp -d -t "loopseal-$1.XXXXXX") && chmod 755 "$folder" && echo "$folder"
}

# The folder with PostgreSQL's server programs, which Debian keeps off the PATH.
postgres_programs() {
    local initdb
    initdb=$(printf '%s\n' /usr/lib/postgresql/*/bin/initdb | sort -V | tail -n 1)
    [[ -x $initdb ]] || initdb=$(command -v initdb) || return 1
    dirname "$initdb"
}
