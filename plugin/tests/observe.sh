#!/usr/bin/env bash
# The report, the dumps, and the names that perf and gdb are given, on the example interpreter.
# shellcheck source=tests/host-lib.sh
. "$(dirname "$0")/../../tests/host-lib.sh"
require_command cc

cc -O1 -g -D_GNU_SOURCE -I "$root/abi" -o "$work/abacus" "$root"/examples/abacus/*.c -ldl || fail "the example does not build"
cd "$work" || exit
cp "$root/examples/tests/mixed.abacus" "$root/examples/abacus/orbits.abacus" .

cat >turns.abacus <<'END'
function main
    set r0 0
    set r1 0
    set r2 1
    set r3 5000
    set r4 0.5
outer:
    set r5 0
inner:
    add r1 r1 r2
    add r5 r5 r2
    below r5 r3 inner
    add r1 r1 r4
    add r0 r0 r2
    below r0 r3 outer
    return r0
END
GRAFT_REPORT=1 ./abacus turns.abacus 2>report
expect_match "the report gives an exit's reason" report 'turns.abacus:10: a value was an integer, now a float'
sed -i 's/^    set r5 700$/    set r5 3000/' orbits.abacus
GRAFT_REPORT=' Yes ' ./abacus orbits.abacus 2>report >/dev/null
expect_match "the report gives compiled time by line" report '^ +[1-9][0-9]*\.[0-9]% .*% .*%  orbits.abacus:[0-9]+$'

GRAFT_HOT=1 GRAFT_DUMP=trace,ir,opt,lower,asm,exits ./abacus mixed.abacus 2>dump >/dev/null
for stage in ir opt lower asm; do expect_match "GRAFT_DUMP=$stage" dump "^; ---- $stage abacus:mixed.abacus:[0-9]+"; done
expect_match "GRAFT_DUMP=trace" dump '^; trace mixed.abacus:[0-9]+ pc'
expect_match "GRAFT_DUMP=exits" dump '^; exit from abacus:mixed.abacus'
expect_match "disassembly names source lines" dump '^; mixed.abacus:[0-9]+$'

cp mixed.abacus $'odd "name"\n.abacus'
GRAFT_HOT=1 GRAFT_PERF=map,jitdump ./abacus $'odd "name"\n.abacus' >/dev/null &
process=$!
wait $process
mv "/tmp/perf-$process.map" map
mv "/tmp/jit-$process.dump" jitdump
expect_match "the perf map names code" map '^[0-9a-f]+ [0-9a-f]+ abacus:odd "name"\?.abacus:[0-9]+$'
if grep -vqE '^[0-9a-f]+ [0-9a-f]+ abacus:' map; then fail "a name broke a line of the perf map"; fi
expect_match "the jitdump file names code" jitdump 'abacus:odd'

require_command gdb
GRAFT_HOT=1 GRAFT_GDB=1 gdb -q -batch -nx -ex 'break on_exit_taken' -ex run -ex backtrace --args ./abacus mixed.abacus >trace 2>&1
if grep -q 'ptrace' trace; then skip "gdb may not trace processes here"; fi
expect_match "gdb names compiled code" trace '^#[0-9]+ .* in abacus:mixed.abacus:[0-9]+ '
expect_match "gdb's backtrace passes through it" trace '^#[0-9]+ .* in main '
finish
