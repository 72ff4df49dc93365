# shellcheck shell=bash
# Sourced by the launcher's tests. Installs to a staging folder, and sets $prefix, $graft (the command) and $here.
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
# shellcheck source=tests/host-lib.sh
. "$here/../../tests/host-lib.sh"
require_command cc
if is_sanitized; then skip "a sanitized library cannot be preloaded"; fi

make -s -C "$build" install DESTDIR="$work/stage" >"$work/log" 2>&1 || die "make install: $(tail -n 5 "$work/log")"
prefix=$work/prefix # The configured one may have spaces.
mv "$work/stage$(sed -n 's/^prefix=//p' "$build/abi/graft.pc")" "$prefix"
graft=$prefix/bin/graft
unset GRAFT_PLUGIN LD_PRELOAD LD_LIBRARY_PATH "${!LUA_@}"
cd "$work" || exit

# compile ARGUMENT...
compile() {
    cc -O2 -D_GNU_SOURCE "$@" || die "cannot compile $*"
}

# under_graft NAME attached|interpreted LINE COMMAND...: the command gives the same output and status under graft as
# alone. Stderr gains one line that matches LINE, or none if that is empty.
under_graft() {
    local name=$1 wanted=$2 line=$3 stock_status=0 status=0 found=interpreted file
    shift 3
    run_target "$@" </dev/null >stock.out 2>stock.err || stock_status=$?
    rm -f stats-*.json
    GRAFT_HOT=${hot-1} GRAFT_STATS=$work/stats-%p.json run_target "$graft" "$@" </dev/null >out 2>err || status=$?
    for file in stats-*.json; do
        if [ "$(statistic "$file" entries)" -gt 0 ]; then found=attached; fi
    done
    if [ "$stock_status" -ne "${expected_status-0}" ]; then
        fail "$name: stock ends with $stock_status: $(head -n 3 stock.err)"
    elif [ "$status" -ne "$stock_status" ] || ! cmp -s stock.out out; then
        fail "$name: status $status and $(diff stock.out out | head -n 6) $(head -n 3 err)"
    elif ! sed '/^graft: /d' err | cmp -s stock.err - || [ "$(grep -c '^graft: ' err)" -ne $((${#line} > 0)) ] ||
        { [ -n "$line" ] && ! grep -qE "^graft: .*$line.*; running interpreted$" err; }; then
        fail "$name: stderr has: $(head -n 5 err)"
    elif [ "$found" != "$wanted" ]; then
        fail "$name: $found"
    else
        pass "$name"
    fi
}

# Long enough for default settings to find.
# shellcheck disable=SC2034 # read by the tests
loop='local s = 0 for i = 1, 3000000 do s = (s * 31 + i) % 1000003 end print(_VERSION, s)'
