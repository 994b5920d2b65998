#!/usr/bin/env bash
# usage: tests/fresh-root.sh FOLDER [MAKE-TARGET...]
#
# Proves that the project installs all that it needs: makes a Debian 12 root that has only git and make,
# clones the committed HEAD into a copy of it, and makes the targets there, by default demo and test.
# Needs root and debootstrap. The bare root is kept in FOLDER/bare for the next run.
# RELEASE names another Debian release, for a new FOLDER.
#
# A machine that reaches its package registries in a way of its own can pass that in:
#   CARRY_FILES      files and folders to copy to the same place in the root, such as certificates
#   CARRY_VARIABLES  names of environment variables to keep
set -euo pipefail
# shellcheck source=deploy/local/lib.sh
. "$(dirname "$0")/../deploy/local/lib.sh"

(($#)) || usage
((EUID == 0)) || die "debootstrap and chroot need root"
folder=$(realpath -m "$1")
root=$folder/run
targets=("${@:2}")
((${#targets[@]})) || targets=(demo test)
read -ra files <<<"/etc/hosts /etc/resolv.conf ${CARRY_FILES:-}"

variables=(HOME=/root PATH=/usr/sbin:/usr/bin:/sbin:/bin)
for name in ${CARRY_VARIABLES:-}; do variables+=("$name=${!name}"); done

if [[ ! -d $folder/bare ]]; then
    rm -rf "$folder/partial"
    mkdir -p "$folder"
    debootstrap --variant=minbase --include=git,make "${RELEASE:-bookworm}" "$folder/partial"
    mv "$folder/partial" "$folder/bare"
fi

rm -rf --one-file-system "$root"
cp -a "$folder/bare" "$root"
cp -rL --parents "${files[@]}" "$root"
git clone --quiet --no-hardlinks "$repository" "$root/root/loopseal"
# As in a container, installing a server's package is not to start it.
printf '#!/bin/sh\nexit 101\n' >"$root/usr/sbin/policy-rc.d"
chmod +x "$root/usr/sbin/policy-rc.d"

# The mounts belong to a namespace of their own, and end with the run.
# shellcheck disable=SC2016  # The inner shell expands these.
exec unshare --mount --pid --fork --kill-child bash -ec '
    mount --bind "$0" "$0"
    mount -t proc proc "$0/proc"
    mount -t tmpfs tmpfs "$0/dev/shm"
    mount -t devpts -o newinstance,ptmxmode=666 devpts "$0/dev/pts"
    chroot "$0" "$@"
    exit' "$root" env -i "${variables[@]}" make -C /root/loopseal "${targets[@]}"
