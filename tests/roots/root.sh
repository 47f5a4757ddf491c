# Fresh minimal Debian roots, entered through systemd-nspawn. Sourced from the top of the checkout.
#
# FAIRSHARED_DEBIAN names the releases to try; else they are "bookworm trixie", Debian 12 and 13.
# FAIRSHARED_MIRROR names the Debian mirror; else it is the one that this host's apt uses.
# shellcheck shell=bash

if ((EUID != 0)); then
    echo "Tally: only root can make a root"
    exit 77
fi
deploy/install-packages --roots

work=$(mktemp -d "${TMPDIR:-/var/tmp}/fairshared-roots.XXXXXX")
read -ra releases <<<"${FAIRSHARED_DEBIAN:-bookworm trixie}"
booted=
trap 'shut_down; rm -rf --one-file-system "$work"' EXIT

# Every root has the commit under test at /srv/fairshared.git, and a folder to share at /srv/out.
git init -q --bare --initial-branch main "$work/fairshared.git"
git push -q "$work/fairshared.git" HEAD:refs/heads/main
mkdir "$work/out"
export SYSTEMD_NSPAWN_TMPFS_TMP=0 # so that /tmp has room for the tests
nspawn=(systemd-nspawn --quiet --register=no --keep-unit --resolv-conf=copy-host --timezone=off
    --hostname=fresh --bind-ro="$work/fairshared.git:/srv/fairshared.git"
    --bind="$work/out:/srv/out" --bind-ro="$PWD/tests/roots/inside:/srv/inside")

mirror() {
    # shellcheck disable=SC2016 # apt expands it
    echo "${FAIRSHARED_MIRROR:-$(apt-get indextargets --format '$(REPO_URI)' 'Label: Debian' |
        sed -n 1p)}"
}

# for_each_release COMMAND...: new_root makes roots of that release meanwhile.
for_each_release() {
    local from release
    from=$(mirror)
    for release in "${releases[@]}"; do
        rm -rf --one-file-system "$work/base" "$work"/out/*
        debootstrap --variant=minbase "$release" "$work/base" "${from:?set FAIRSHARED_MIRROR}"
        # As Debian's installer writes them.
        echo fresh >"$work/base/etc/hostname"
        printf '127.0.0.1 localhost\n127.0.1.1 fresh\n::1 localhost\n' >"$work/base/etc/hosts"
        "$@"
    done
}

new_root() {
    rm -rf --one-file-system "${work:?}/$1"
    cp -a "$work/base" "$work/$1"
}

# in_root NAME COMMAND...: whatever the command leaves running ends with it.
in_root() {
    "${nspawn[@]}" --directory="$work/$1" --as-pid2 --console=pipe "${@:2}" </dev/null
}

apt_install() {
    in_root "$1" sh -c 'apt-get update -qq &&
        DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "$@"' \
        sh "${@:2}"
}

# in_booted_root NAME COMMAND...: the same under the root's own systemd, and with no network.
in_booted_root() {
    local init tries
    "${nspawn[@]}" --directory="$work/$1" --boot --private-network --console=passive </dev/null &
    booted=$!
    for ((tries = 0; tries < 300; tries++)); do
        init=$(pgrep --parent $booted --exact systemd) &&
            [[ -S /proc/$init/root/run/systemd/private ]] && break
        sleep 0.2
    done
    local enter=(nsenter --all --target "$init" env -i PATH=/usr/sbin:/usr/bin HOME=/root)
    # Some of systemd's own units may fail in a container.
    "${enter[@]}" systemctl is-system-running --wait || true
    "${enter[@]}" "${@:2}" </dev/null
    shut_down
}

shut_down() {
    if [[ $booted ]]; then
        kill "$booted" || true
        wait "$booted" || true
        booted=
    fi
}
