#!/usr/bin/env bash
# Usage: setup.sh VENV
# Installs what the tests need on Debian or Ubuntu, and does nothing once it is there.
set -euo pipefail
venv=$1 requirements=$(dirname "$0")/requirements.txt

packages=(
    qemu-system-x86 qemu-utils mmdebstrap debian-archive-keyring e2fsprogs gpg xz-utils openssh-client rsync git
    openssl python3-venv shellcheck
)
# Ubuntu's chromium is a snap. There the browser test takes one from PATH, or skips.
if grep -qx ID=debian /etc/os-release; then
    packages+=(chromium)
fi

missing=()
for name in "${packages[@]}"; do
    [ "$(dpkg-query -Wf '${db:Status-Status}' "$name" 2>/dev/null)" = installed ] || missing+=("$name")
done
if [ ${#missing[@]} -gt 0 ]; then
    echo "setup: installing ${missing[*]}"
    as_root=(env DEBIAN_FRONTEND=noninteractive)
    [ "$(id -u)" = 0 ] || as_root=(sudo "${as_root[@]}")
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
fi

if ! cmp -s "$requirements" "$venv/requirements.txt"; then
    echo "setup: making $venv"
    rm -rf "$venv"
    python3 -m venv "$venv"
    "$venv/bin/pip" install --quiet --disable-pip-version-check --requirement "$requirements"
    cp "$requirements" "$venv/"
fi
