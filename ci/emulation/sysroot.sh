# shellcheck shell=bash
# Makes a sysroot from Debian's packages for another architecture, with an apt state of its own, so that
# nothing on this machine changes. Needs ci/lib.sh.

sysroot_packages=(libc6-dev libstdc++6 libffi-dev libxxhash-dev libcapstone-dev libpcre2-dev nettle-dev
    lua5.3 liblua5.3-dev lua5.4 liblua5.4-dev php-cli)

# download_packages ARCHITECTURE STATE: leaves them in STATE/archives.
download_packages() {
    local state=$2 php apt
    open_private_apt "$state" deb -o "APT::Architecture=$1" -o "APT::Architectures=$1" &&
        "${apt[@]}" --download-only --no-install-recommends install "${sysroot_packages[@]}" || return
    # PHP's headers come alone, since their package depends on a whole tool chain.
    php=$(basename "$state"/archives/php[0-9]*-cli_*.deb)
    (cd "$state/archives" && "${apt[@]}" download "${php%-cli_*}-dev")
}

# write_tool SYSROOT NAME: makes SYSROOT/tools/NAME of the shell code on stdin, which may use $sysroot.
write_tool() {
    mkdir -p "$1/tools"
    {
        # shellcheck disable=SC2016 # the tool expands these
        printf '%s\n' '#!/bin/sh' 'sysroot=$(cd "$(dirname "$0")/.." && pwd)'
        cat
    } >"$1/tools/$2" && chmod +x "$1/tools/$2"
}

# write_tools SYSROOT TRIPLE: a pkg-config and a php-config that answer for the sysroot.
write_tools() {
    local large_files=
    [[ $2 == aarch64* ]] || large_files="-D_LARGEFILE_SOURCE -D_FILE_OFFSET_BITS=64"
    write_tool "$1" pkg-config <<TOOL || return
export PKG_CONFIG_SYSROOT_DIR="\$sysroot" PKG_CONFIG_PATH=
export PKG_CONFIG_LIBDIR="\$sysroot/usr/lib/$2/pkgconfig:\$sysroot/usr/share/pkgconfig"
exec pkg-config "\$@"
TOOL
    # The packaged script names /usr, and asks the machine that it runs on for its large-file flags.
    # shellcheck disable=SC2016 # the tool expands these
    sed -e 's|^prefix=.*|prefix="$sysroot/usr"|' -e 's|$(getconf LFS_CFLAGS)|'"$large_files|" \
        "$1"/usr/bin/php-config[0-9]* | write_tool "$1" php-config
}

# make_sysroot ARCHITECTURE TRIPLE FOLDER
make_sysroot() {
    local folder=$3 file
    download_packages "$1" "$folder/apt" || return
    for file in "$folder"/apt/archives/*.deb; do dpkg -x "$file" "$folder" || return; done
    rm -rf "$folder/apt" "$folder"/usr/share/{doc,locale,man}
    while IFS= read -r file; do
        ln -sfnr "$folder$(readlink "$file")" "$file" || return
    done < <(find "$folder" -type l -lname '/*')
    # Installing would have made this link.
    ln -sfr "$folder"/usr/bin/php[0-9]* "$folder/usr/bin/php" && write_tools "$folder" "$2"
}
