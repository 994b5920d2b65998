#!/usr/bin/env bash
# usage: deploy/fetch.sh kafka|python|node|librdkafka
#
# Prints the folder that holds a tool of the tests, downloading it first if need be:
#   kafka       the broker's jars, from Maven
#   python      a virtual environment with tests/requirements.txt
#   node        node_modules for examples/typescript
#   librdkafka  conda-forge's build, which is newer than Debian's; needs micromamba
# They are kept under $XDG_CACHE_HOME/loopseal, which all clones share.
set -euo pipefail
# shellcheck source=deploy/local/lib.sh
. "$(dirname "$0")/local/lib.sh"

cache=${XDG_CACHE_HOME:-$HOME/.cache}/loopseal
librdkafka_spec='librdkafka>=2.11'

fetch_kafka() {
    mvn --batch-mode --quiet --file "$repository/deploy/local/pom.xml" dependency:copy-dependencies \
        -DincludeScope=runtime -DoutputDirectory="$1"
}

fetch_python() {
    python3 -c 'import sys; sys.exit(sys.version_info < (3, 11))' || die "the tests need Python 3.11 or later"
    python3 -m venv "$1"
    "$1/bin/pip" install --quiet --no-compile --no-deps --requirement "$repository/tests/requirements.txt"
}

fetch_node() {
    mkdir "$1"
    cp "$repository"/examples/typescript/package{,-lock}.json "$1"
    npm ci --prefix "$1" --ignore-scripts --no-audit --no-fund --loglevel=error
}

fetch_librdkafka() {
    command -v micromamba >/dev/null || die "conda-forge's librdkafka is installed with micromamba, which is missing"
    micromamba create --yes --quiet --prefix "$1" --channel conda-forge "$librdkafka_spec"
}

# A folder is named for what went into it, so that clones with other pins do not disturb each other.
case ${1:-} in
kafka) recipe=$(<"$repository/deploy/local/pom.xml") ;;
python) recipe=$(cat "$repository/tests/requirements.txt" && python3 --version) ;;
node) recipe=$(<"$repository/examples/typescript/package-lock.json") ;;
librdkafka) recipe=$librdkafka_spec ;;
*) usage ;;
esac
folder=$cache/$1-$(sha256sum <<<"$recipe" | cut -c 1-12)

if [[ ! -e $folder/.complete ]]; then
    mkdir -p "$cache"
    exec 9>"$folder.lock"
    flock 9
    if [[ ! -e $folder/.complete ]]; then
        say "Downloading $1 into $folder"
        rm -rf "$folder"
        "fetch_$1" "$folder" >&2 9>&-
        touch "$folder/.complete"
    fi
fi
echo "$folder"
