#!/usr/bin/env bash
# Tries the README's two commands as a new user would: in a bare Debian root, as a user with sudo,
# in a clone of HEAD. Then runs the main job after cmake --install, with the clone removed, and from
# the package in a second bare root. Needs root. Its arguments go to tests/run.sh.
set -euo pipefail
# shellcheck source=tests/deploy/common.sh
source "$(dirname "$0")/common.sh"

# inside ROOT USER SCRIPT. Whatever the script leaves running ends with it. The root is pivoted,
# since a chroot would forbid the user namespaces that some tests make.
inside() {
    # shellcheck disable=SC2016
    unshare --mount --pid --fork --kill-child sh -ec '
        mount --bind "$0" "$0" && mount -t proc proc "$0/proc" && mount --rbind /dev "$0/dev"
        cd "$0" && pivot_root . mnt && cd / && umount --lazy /mnt
        exec /usr/bin/env -i PATH=/usr/sbin:/usr/bin runuser --login "$1" --command "$2"' \
        "$1" "$2" "set -e; $3"
}

bare_root() {
    make_debian_root "$1"
    cp /etc/hosts /etc/resolv.conf "$1/etc/"
    # Packages must not start their servers on this machine's ports.
    printf '#!/bin/sh\nexit 101\n' | install -m 755 /dev/stdin "$1/usr/sbin/policy-rc.d"
}

bare_root source
inside source root 'apt-get -qq update && apt-get -qq install -y --no-install-recommends sudo >/dev/null
    useradd --create-home --shell /bin/bash user
    echo "user ALL=(ALL) NOPASSWD: ALL" >/etc/sudoers.d/user'
git clone --quiet "file://$root" source/home/user/rlda
inside source root 'chown -R user: /home/user'

# shellcheck disable=SC2016
inside source user 'cd rlda
    RLDA_LISTEN=127.0.0.1:0 deploy/quickstart.sh >../quickstart.log 2>&1 &
    until grep -q "Serving until" ../quickstart.log; do
        kill -0 $! || { cat ../quickstart.log; exit 1; }
        sleep 1
    done
    sed -n "/^Enrolling/,\$p" ../quickstart.log
    eval "$(grep "^  curl" ../quickstart.log)" | grep "\"subject\":\"cedar\""
    kill $! && wait $!'
echo "ok: deploy/quickstart.sh"

inside source user "cd rlda && tests/run.sh ${*@Q}"
echo "ok: tests/run.sh"

inside source user 'cd rlda && deploy/build.sh build package && sudo cmake --install build >/dev/null
    cp -r tests/deploy build/rlda_*.deb .. && cd .. && rm -rf rlda
    deploy/main-job.sh'
echo "ok: cmake --install"

bare_root packaged
cp -r source/home/user/rlda_*.deb source/home/user/deploy packaged/root/
inside packaged root 'apt-get -qq update
    apt-get -qq install -y --no-install-recommends ./rlda_*.deb >/dev/null
    rlda --version
    apt-get -qq install -y --no-install-recommends gcc libc6-dev make cmake systemd man-db >/dev/null
    deploy/main-job.sh
    systemd-analyze verify rlda.service
    systemd-analyze security --offline=true --threshold=20 rlda.service >exposure
    tail -n 1 exposure
    apt-get -qq remove -y rlda >/dev/null
    test ! -e /usr/bin/rlda'
echo "ok: the package"
