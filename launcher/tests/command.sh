#!/usr/bin/env bash
# The command itself: its options, what passes through it, and the programs that it cannot reach.
# shellcheck source=launcher/tests/lib.sh
. "$(dirname "$0")/lib.sh"
require_command musl-gcc

# ends_with STATUS PATTERN ARGUMENT...
ends_with() {
    local status=0
    "$graft" "${@:3}" >out 2>&1 </dev/null || status=$?
    check "graft ${*:3} ends with $1, not $status" test "$status" -eq "$1"
    expect_match "graft ${*:3} says $2" out "$2"
}

ends_with 0 '^usage: graft ' --help
ends_with 0 '^graft [0-9]+\.[0-9]+' --version
ends_with 125 'name a program'
ends_with 125 'unknown option --fast' --report --fast true
ends_with 127 'cannot run no-such-program' no-such-program
echo 'print(1)' >plain.lua
ends_with 126 'name its interpreter' ./plain.lua
ends_with 127 'name its interpreter' plain.lua
ends_with 0 '^<--help><><a b>$' -- printf '<%s>' --help '' 'a b'
check "the manual page is installed" test -f "$prefix/share/man/man1/graft.1"

expected_status=42 under_graft "the exit status passes through" interpreted "" sh -c 'echo a | sort; exit 42'
check "stdin passes through" test "$(echo hello | "$graft" cat)" = hello
check "a pipe that is named is not read" test "$(echo hello | { "$graft" /dev/stdin 2>/dev/null; cat; })" = hello
under_graft "no descriptor or mask changes" interpreted "" sh -c 'ls /proc/self/fd; grep "^Sig[BI]" /proc/self/status'
check "only LD_PRELOAD is added" test "$(env -i A=b "$graft" /usr/bin/env | cut -d= -f1 | xargs)" = "A LD_PRELOAD"
check "nothing is added under GRAFT=off" test "$(env -i GRAFT=off "$graft" /usr/bin/env)" = GRAFT=off
check "the user's preloads stay, and Graft's comes once" test \
    "$(LD_PRELOAD=libm.so.6 "$graft" "$graft" printenv LD_PRELOAD)" = "libm.so.6:$prefix/lib/graft/libgraft-preload.so"

mkfifo ready
"$graft" sh -c 'echo $$ >ready; exec sleep 60' &
check "the program has the command's process id" test "$(<ready)" = $!
kill -USR1 $!
wait $! 2>/dev/null
check "a signal ends the program" test $? -eq $((128 + $(kill -l USR1)))

cat >hello.c <<'C'
#include <dlfcn.h>
#include <stdio.h>
int main(void) { printf("%d", !dlerror()); return !printf(" %d\n", !dlsym(RTLD_DEFAULT, "luaL_newstate")); }
C
compile hello.c -o hello
under_graft "a program without Lua finds none" interpreted "" ./hello
compile hello.c -fsanitize=address -o sanitized
ASAN_OPTIONS=detect_leaks=0 under_graft "a program with AddressSanitizer runs" interpreted "" ./sanitized
echo 'int main(void) { return 0; }' | compile -x c - -static -o static
under_graft "a static program" interpreted "static is linked statically" ./static
echo "#! $work/static -x" >script && chmod +x script
under_graft "a script for a static interpreter" interpreted "static is linked statically" ./script
cp hello foreign
printf '\xff' | dd of=foreign bs=1 seek=18 conv=notrunc status=none
"$graft" ./foreign >out 2>&1
expect_match "a program for another processor" out "another kind of processor"
musl-gcc hello.c -o musl || die "cannot compile for musl"
under_graft "a program for musl" interpreted "another C library" ./musl
under_graft "a child for musl" interpreted "" sh -c ./musl
cp hello privileged
for group in $(id -G) 65534; do
    if [ "$group" != "$(id -g)" ] && chgrp "$group" privileged 2>/dev/null && chmod g+s privileged; then
        under_graft "a set-group-ID program" interpreted "gains privileges" ./privileged
        break
    fi
done

if [ -f "$prefix/bin/graft-wasm" ]; then
    # A module whose _start calls proc_exit with the count of its arguments.
    {
        printf '\0asm\1\0\0\0\1\x0e\3\x60\2\x7f\x7f\1\x7f\x60\1\x7f\0\x60\0\0\2\x4c\2'
        printf '\x16wasi_snapshot_preview1\x0eargs_sizes_get\0\0\x16wasi_snapshot_preview1\x09proc_exit\0\1'
        printf '\3\2\1\2\5\3\1\0\1\7\x13\2\6_start\0\2\6memory\2\0'
        printf '\x0a\x12\1\x10\0\x41\0\x41\4\x10\0\x1a\x41\0\x28\2\0\x10\1\x0b'
    } >run
    GRAFT_HOT=1 ends_with 3 '^Graft report: [0-9]+ regions, 1 entries' --report run --help two
    echo '(module)' >text.wasm
    ends_with 1 '^graft-wasm: .*text' text.wasm
    ends_with 1 '^graft-wasm: .*missing.wasm' missing.wasm
fi

rm "$prefix/lib/graft/libgraft-interpose.so"
under_graft "without the auxiliary library" interpreted "cannot read .*libgraft-interpose.so" echo hello
rm "$prefix/lib/graft/libgraft-preload.so"
under_graft "without the preload library" interpreted "cannot read .*libgraft-preload.so" echo hello
finish
