#!/usr/bin/env bash
# Installs what is missing from the given groups of packages.txt.
#   deploy/install-packages.sh build test
set -euo pipefail

list=$(dirname "$0")/packages.txt
wanted=()
for group in "$@"; do
    read -ra packages <<<"$(sed -n "s/^$group  *//p" "$list" | tr '\n' ' ')"
    if ((${#packages[@]} == 0)); then
        echo "$list has no group \"$group\"." >&2
        exit 2
    fi
    wanted+=("${packages[@]}")
done

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu. Going on as if you had the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

missing=()
for package in "${wanted[@]}"; do
    status=$(dpkg-query --show --showformat '${db:Status-Status}\n' "$package" 2>/dev/null || true)
    grep -qx installed <<<"$status" || missing+=("$package")
done
((${#missing[@]} > 0)) || exit 0

apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -o DPkg::Lock::Timeout=300)
if ((EUID != 0)); then
    if ! command -v sudo >/dev/null; then
        echo "Packages are missing, and so is sudo. As root, run: apt-get install ${missing[*]}" >&2
        exit 1
    fi
    apt=(sudo "${apt[@]}")
fi
echo "Installing the missing packages: ${missing[*]}"
# One unreachable third-party source fails the update, though the lists that we need arrive.
"${apt[@]}" update || true
"${apt[@]}" install -y --no-install-recommends "${missing[@]}"
