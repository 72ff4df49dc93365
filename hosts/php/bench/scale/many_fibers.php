<?php
// Switching among 25,000 fibers.
ini_set('memory_limit', '-1');
for ($fibers = []; count($fibers) < 25000; $fibers[] = $fiber) {
    $fiber = new Fiber(function () {
        for ($sum = 0;; Fiber::suspend($sum)) {
            for ($i = 0; $i < 20; $i++) $sum += $i;
        }
    });
    $fiber->start();
}
for ($round = $total = 0; $round < 40; $round++) {
    foreach ($fibers as $fiber) $total += $fiber->resume();
}
echo "$total\n";
