<?php
// Each of 1,000 fibers has recursed deeply once and now waits, holding whatever C stack that touched.
function depth(int $n): int
{
    return $n ? depth($n - 1) + 1 : 0;
}

for ($i = 0; $i < 3000; $i++) depth(300);
for ($fibers = [], $total = 0; count($fibers) < 1000; $fibers[] = $fiber) {
    $fiber = new Fiber(fn() => Fiber::suspend(depth(2000)) + 1);
    $total += $fiber->start();
}
foreach ($fibers as $fiber) {
    $fiber->resume(1);
    $total += $fiber->getReturn();
}
echo "$total\n";
