<?php
// Recursion through functions that Graft overrides goes nearly as deep as it can in the interpreter.
function mapped(int $n): int { return $n ? array_map(fn($m) => mapped($m) + 1, [$n - 1])[0] : 0; }

function resumed(int $n): Generator
{
    yield 0;
    if (!$n) return;
    $inner = resumed($n - 1);
    $inner->current();
    $inner->next();
    yield $inner->current() + 1;
}

foreach ([...array_fill(0, 3000, 30), PHP_VERSION_ID < 80300 ? 1400 : 900] as $depth) {
    $outer = resumed($depth);
    $outer->current();
    $outer->next();
    $result = mapped($depth) . ' ' . $outer->current();
}
echo "$result\n";
