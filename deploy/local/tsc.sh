#!/usr/bin/env bash
# usage: deploy/local/tsc.sh TSCONFIG [FLAG...]
#
# Runs the pinned TypeScript compiler on a project, with the packages that deploy/fetch.sh keeps.
set -euo pipefail
# shellcheck source=deploy/local/lib.sh
. "$(dirname "$0")/lib.sh"

(($#)) || usage
modules=$("$repository/deploy/fetch.sh" node)/node_modules

# Imports are looked up beside the importing file, so the project is compiled in a copy that has the packages.
copy=$(mktemp -d)
trap 'rm -rf "$copy"' EXIT
tar --create --directory "$(dirname "$1")" --exclude node_modules . | tar --extract --directory "$copy"
ln -s "$modules" "$copy/node_modules"
cd "$copy"
"$modules/.bin/tsc" --project "$(basename "$1")" "${@:2}"
