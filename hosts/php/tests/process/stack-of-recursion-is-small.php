<?php
// Deep recursion fits on small stacks: the process's, which the test limits, and a fiber's.
function depth(int $n): int { return $n ? 1 + depth($n - 1) : 0; }

for ($i = $sum = 0; $i < 100; $i++) $sum += depth(50000);
ini_set('fiber.stack_size', PHP_VERSION_ID < 80300 ? '32K' : '128K');
$fiber = new Fiber(function () {
    for ($i = $sum = 0; $i < 100000; $i++) $sum += $i % 7;
    return $sum + depth(50000);
});
$fiber->start();
echo $sum, ' ', $fiber->getReturn(), "\n";
