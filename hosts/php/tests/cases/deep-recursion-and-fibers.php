<?php // Recursion far past the native stack's budget, also in a fiber, and suspending from inlined frames.
function depth($n) { return $n ? depth($n - 1) + 1 : 0; }
function pause($kept, $i) { return Fiber::suspend($i) + count($kept); }
function squares($n) { for ($i = 0; $i < $n; $i++) $sent = yield $i => $i * $i; }
ini_set('memory_limit', '1G');
$deep = PHP_INT_SIZE === 8 ? 1000000 : 100000;
echo depth($deep), "\n";
$fiber = new Fiber(function () use ($deep) {
    for ($i = $sum = 0; $i < 300; $i++) { $list = [$i, new stdClass]; $sum += pause($list, $i); }
    echo $sum, ' ', depth($deep), "\n";
});
for ($got = $fiber->start(); !$fiber->isTerminated(); $got = $fiber->resume($got * 2)) gc_collect_cycles();
$total = 0;
foreach (squares(500) as $key => $square) $total += $square - $key;
echo $total, "\n";
