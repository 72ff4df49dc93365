# shellcheck shell=bash
# Functions shared by the scripts in ci/ and by the tests: installing, building and counting results.
# Sourcing only sets variables. Progress goes to stderr, so that stdout stays the caller's.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
cache=$root/.deps-cache
jobs=${JOBS:-$(getconf _NPROCESSORS_ONLN)}
# Automake's exit status for "could not run here".
skip_status=77

say() {
    printf '%s\n' "$*" >&2
}

die() {
    say "${0##*/}: $*"
    exit 1
}

have() {
    command -v "$1" >/dev/null
}

# Prints the comment that opens the running script.
usage() {
    sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0"
}

# exclusively NAME COMMAND...: runs the command while no other script of this checkout holds NAME.
exclusively() {
    local lock=$cache/$1.lock
    shift
    mkdir -p "$cache"
    (
        if have flock; then flock 9; fi
        # Closed for the command, so that a daemon that it starts cannot keep the lock.
        "$@" 9>&-
    ) 9>"$lock"
}

# quietly COMMAND...: shows the command's output only if it fails.
quietly() {
    local output
    output=$("$@" 2>&1) && return
    say "$output"
    return 1
}

# packages_for PURPOSE...: the Debian packages in ci/packages/PART-PURPOSE.txt. PART.txt is for tests.
packages_for() {
    local list name purpose
    for list in "$root"/ci/packages/*.txt; do
        name=$(basename "$list" .txt)
        purpose=${name##*-}
        case $purpose in build | bench | lint | cross) ;; *) purpose="test" ;; esac
        if [[ " $* " == *" $purpose "* ]]; then sed 's/#.*//' "$list"; fi
    done | awk 'NF && !seen[$1]++ { print $1 }'
}

# missing_packages PACKAGE...: those that no installed package is or provides.
missing_packages() {
    local installed package
    installed=$(dpkg-query -W -f '${db:Status-Status} ${Package} ${Provides} \n' | grep '^installed ' | tr ',\n' '  ')
    for package in "$@"; do
        [[ $installed == *" $package "* ]] || echo "$package"
    done
}

# offered_packages PACKAGE...: those that apt can install. Debian has no Criterion for 32-bit ARM, say, and the
# tests that need it are then skipped.
offered_packages() {
    local offered package
    offered=$(LC_ALL=C apt-cache policy "$@" | awk '/^[^ ]/ { name = $1 } /^  Candidate: [^(]/ { printf " %s", name }')
    for package in "$@"; do
        if [[ $offered == *" $package:"* ]]; then echo "$package"; else say "This system offers no $package"; fi
    done
}

apt_install() {
    local packages=("$@")
    local apt=(env DEBIAN_FRONTEND=noninteractive apt-get -q -y -o DPkg::Lock::Timeout=300)
    if [ "$(id -u)" -ne 0 ]; then
        have sudo || return
        apt=(sudo "${apt[@]}")
    fi
    # One unreachable source fails the update, although the others may hold all that is needed.
    if quietly "${apt[@]}" update; then mapfile -t packages < <(offered_packages "$@"); fi
    quietly "${apt[@]}" install --no-install-recommends "${packages[@]}"
}

# install_debian PACKAGE...: installs those that are missing. Without apt it lists them and goes on,
# since the user may have them under other names.
install_debian() {
    local missing
    if ! have dpkg-query || ! have apt-get; then
        say "This system has no apt. Install its equivalents of these Debian packages: $*"
        return
    fi
    mapfile -t missing < <(missing_packages "$@")
    [ ${#missing[@]} -gt 0 ] || return 0
    say "Installing ${missing[*]}"
    exclusively apt apt_install "${missing[@]}" && return
    say "Could not install them. As root, run: apt-get install ${missing[*]}"
    return 1
}

# open_private_apt STATE deb|deb-src [OPTION...]: sets the array $apt to an apt-get for the main part of this
# machine's Debian sources. It keeps all that it knows and downloads in STATE, and so needs no privileges.
# Source packages come from the release alone, since mirrors may lack those of its updates.
open_private_apt() {
    local state=$1
    apt=(apt-get -q -y -o "Dir::State=$state" -o "Dir::State::status=$state/status" -o "Dir::Cache=$state"
        -o "Dir::Etc::sourceparts=$state/none" -o "Dir::Etc::sourcelist=$state/sources.list"
        -o Dir::Cache::pkgcache=packages.bin -o Acquire::Languages=none -o Acquire::Retries=3
        -o Debug::NoLocking=true "${@:3}")
    mkdir -p "$state"/{lists/partial,archives/partial,none} && : >"$state/status" || return
    apt-get indextargets --no-release-info --format "$2 \$(REPO_URI) \$(RELEASE) \$(COMPONENT)" \
        'Identifier: Packages' | awk '$2 ~ /debian/ && $4 == "main" && ($1 == "deb" || $3 !~ /-/)' |
        sort -u >"$state/sources.list"
    [ -s "$state/sources.list" ] || { say "Debian's archive is not among apt's sources" && return 1; }
    "${apt[@]}" update
}

# install_for PURPOSE...
install_for() {
    local packages
    mapfile -t packages < <(packages_for "$@")
    [ ${#packages[@]} -eq 0 ] || install_debian "${packages[@]}" || return
    if [[ " $* " == *" build "* ]]; then install_lua55; fi
}

# Debian 12 has no Lua 5.5, so conda-forge's is described where configure looks last. Without it, all else
# still builds. Libtool cannot link with a library that has spaces in its path.
install_lua55() {
    local prefix
    if [ -f "$cache/pkgconfig/lua5.5.pc" ] || pkg-config --exists lua5.5; then return; fi
    prefix=$(conda_package lua=5.5) && prefix=$(realpath "$prefix") || return 0
    [[ $prefix != *[[:space:]]* ]] || { say "SKIP: Lua 5.5 cannot be linked from $prefix" && return; }
    mkdir -p "$cache/pkgconfig"
    printf '%s\n' "prefix=$prefix" "Name: Lua" "Description: Lua from conda-forge" "Version: 5.5" \
        "Cflags: -I$prefix/include" "Libs: -L$prefix/lib -Wl,-rpath,$prefix/lib -llua" >"$cache/pkgconfig/lua5.5.pc"
}

# lua_interpreter VERSION: the one on the path, or else conda-forge's.
lua_interpreter() {
    command -v "lua$1" || echo "$(conda_folder "lua=$1")/bin/lua"
}

# fill_once FOLDER COMMAND...: the marker tells a whole installation from an interrupted one.
fill_once() {
    local folder=$1
    shift
    [ ! -e "$folder/.complete" ] || return 0
    rm -rf "$folder"
    mkdir -p "${folder%/*}"
    quietly "$@" && touch "$folder/.complete"
}

# cache_package SPEC FOLDER CLIENT ARGUMENT...: installs once, or says why not and returns 77.
cache_package() {
    local spec=$1 folder=$2 client=$3
    shift 2
    [ ! -e "$folder/.complete" ] || return 0
    if ! have "$client"; then
        say "SKIP: $spec needs $client, which is not installed"
        return "$skip_status"
    fi
    say "Installing $spec with $client"
    exclusively "$client" fill_once "$folder" "$@" && return
    say "SKIP: $client could not install $spec"
    return "$skip_status"
}

# npm_folder NAME[@VERSION] and conda_folder NAME[=VERSION]: where the package is, once installed.
npm_folder() {
    local name=${1:1}
    echo "$cache/npm/${1//[^A-Za-z0-9.]/_}/node_modules/${1:0:1}${name%@*}"
}

conda_folder() {
    echo "$cache/conda/${1//[^A-Za-z0-9.]/_}"
}

# npm_package NAME[@VERSION]: installs the package if need be and prints its folder.
npm_package() {
    local folder
    folder=$(npm_folder "$1")
    local prefix=${folder%/node_modules/*}
    # --force, because a package of wasm files may declare that it suits no real processor.
    cache_package "$1" "$prefix" npm install --prefix "$prefix" --force --ignore-scripts \
        --no-audit --no-fund --no-package-lock "$1" && echo "$folder"
}

# conda_package NAME[=VERSION]: installs it from conda-forge if need be and prints its prefix.
conda_package() {
    local prefix
    prefix=$(conda_folder "$1")
    cache_package "$1" "$prefix" micromamba create --yes --quiet --prefix "$prefix" \
        --channel conda-forge "$1" && echo "$prefix"
}

generate_configure() {
    # Afterwards the makefiles keep it up to date.
    [ -x "$root/configure" ] && [ -f "$root/Makefile.in" ] && return
    quietly autoreconf --install "$root"
}

# configure_project FOLDER [CONFIGURE_ARGUMENT...]: given no arguments, a configured folder keeps its
# own, and is checked again only if packages may have come since.
configure_project() {
    local folder=$1
    shift
    [ ! -f "$root/config.status" ] || die "the source folder is configured; run 'make distclean' there first"
    exclusively autoreconf generate_configure || return
    mkdir -p "$folder"
    (
        cd "$folder" || exit
        if [ $# -gt 0 ] || [ ! -f Makefile ]; then
            # Libtool cannot take a source path with spaces, which a relative one avoids. It runs for each
            # file, and Debian's sh starts it in less than half of bash's time.
            CONFIG_SHELL=/bin/sh quietly /bin/sh "$(realpath --relative-to=. "$root")/configure" --quiet "$@"
        elif [ ! -f /var/lib/dpkg/status ] || [ /var/lib/dpkg/status -nt config.status ] ||
            [ "$cache/pkgconfig" -nt config.status ]; then
            quietly ./config.status --recheck && ./config.status --quiet
        fi
    ) >&2
}

# parts_left_out FOLDER: the lines of configure's summary that do not say yes.
parts_left_out() {
    sed -n -E '/^  [A-Za-z]+ (host|tests): +/{/: +yes/d;s/^ +//;s/: +/: /;p}' "$1/config.log" | sort -u
}

# build_project FOLDER [CONFIGURE_ARGUMENT...]
build_project() {
    say "Building in ${1#"$root"/}"
    configure_project "$@" && quietly make -C "$1" -j "$jobs" || return
    parts_left_out "$1" | sed -n '/ host: /s/^/Not built: /p' >&2
}

# summarise_tests FOLDER [SKIPPED...]: shows what automake's tests left there: the logs of failures, the
# reasons for skips, with those given, then the counts. Fails if a test failed or none passed.
summarise_tests() {
    local record test passed=0 failed=0 skipped=$(($# - 1)) failures skips
    if [ "$skipped" -gt 0 ]; then printf 'Skipped: %s\n' "${@:2}"; fi
    while IFS= read -r record; do
        test=${record%.trs}
        failures=$(grep -cE '^:test-result: *(FAIL|XPASS|ERROR)' "$record" || true)
        skips=$(grep -cE '^:test-result: *SKIP' "$record" || true)
        passed=$((passed + $(grep -cE '^:test-result: *(PASS|XFAIL)' "$record" || true)))
        failed=$((failed + failures))
        skipped=$((skipped + skips))
        if [ "$failures" -gt 0 ]; then
            printf '\nFailed: %s (the end of %s.log)\n' "${test#"$1"/}" "${test#"$root"/}"
            tail -n 100 "$test.log" | sed 's/^/    /'
        elif [ "$skips" -gt 0 ]; then
            # The log's last line is automake's own; the test's last words come before it.
            printf 'Skipped: %s: %s\n' "${test#"$1"/}" "$(tail -n 2 "$test.log" | sed -n '1{s/^SKIP: //;p}')"
        fi
    done < <(find "$1" -name '*.trs' | sort)
    echo "$passed passed, $failed failed, $skipped skipped"
    [ "$failed" -eq 0 ] && [ "$passed" -gt 0 ]
}

# harness ARGUMENT...: runs ci/benchmark.
harness() {
    PYTHONPATH=$root/ci python3 -B -m benchmark "$@"
}
