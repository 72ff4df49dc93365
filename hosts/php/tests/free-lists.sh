#!/usr/bin/env bash
# What is made after a run of the cycle collector lies close together, and no block is lost or given out twice.

# shellcheck source=hosts/php/tests/lib.sh
. "$(dirname "$0")/lib.sh"

cat >"$work/scatter.php" <<'PHP'
<?php
final class Knot {
    public $self;
    function __construct(public string $text) { $this->self = $this; }
}
function text(int $i): string { return str_repeat(chr(65 + $i % 26), 1 + $i * 7919 % ($i % 50 ? 200 : 3000)); }
function knots(int $count): array {
    for ($i = 0, $knots = []; $i < $count; $i++) $knots[] = new Knot(text($i));
    return $knots;
}
mt_srand(1);
gc_disable();
for ($round = 0; $round < 3; $round++) {
    $knots = knots(30000);
    shuffle($knots);
    gc_collect_cycles(); // so that they become candidates in the new order
    while ($knots) array_pop($knots);
    gc_collect_cycles();
}
$before = memory_get_usage();
$kept = knots(10000);
// Only pages that hold nothing can be given back.
echo gc_mem_caches() > memory_get_usage() - $before ? "packed" : "scattered", "\n";
$damaged = 0;
foreach ([$kept, knots(30000)] as $knots)
    foreach ($knots as $i => $knot) $damaged += $knot->text !== text($i) || $knot->self !== $knot;
echo $damaged, " damaged\n";
PHP
printf 'scattered\n0 damaged\n' >"$work/expected"
check "the interpreter alone scatters them" diff "$work/expected" <(run_target "${php[@]}" "$work/scatter.php")
printf 'packed\n0 damaged\n' >"$work/expected"
check_modes "$work/expected" "${graft[@]}" "$work/scatter.php"
finish
