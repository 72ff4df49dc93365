<?php
// Recursion goes on past compiled code's share of the C stack. At its bottom the program throws, switches
// fibers, recurses through PHP's own functions, and at last has a fatal error.
function descend(int $n, Closure $bottom): int
{
    return $n ? descend($n - 1, $bottom) + 1 : $bottom();
}

function mapped(int $n): int { return $n ? array_map(fn($m) => mapped($m) + 1, [$n - 1])[0] : 0; }

$fiber = new Fiber(function () {
    for ($turns = 0; true; $turns++) descend(300, fn() => Fiber::suspend($turns));
});
$fiber->start();
$bottoms = [fn() => count(debug_backtrace()), fn() => $fiber->resume(0), fn() => mapped(500), fn() => throw new Exception()];
for ($i = $sum = 0; $i < 48; $i++) {
    try {
        $sum += descend([50, 3000, 130000][$i % 3], $bottoms[$i % 4]);
    } catch (Exception $caught) {
        $sum += count($caught->getTrace());
    }
}
echo "$sum\n";

register_shutdown_function(fn() => exit(descend(5000, fn() => print("once more\n")) - 5001));
descend(5000, fn() => eval('class Twice {} class Twice {}'));
