<?php
// Since 8.5 the error's backtrace reads the operands of such a call.
require __DIR__ . '/parts/memory_limit.php';

function tail(string $text, int $from): string
{
    $whole = $from % 2 ? $text : "$from";
    return substr($whole, $from % 7);
}

function fill(string $text, int $count): void
{
    $kept = new SplFixedArray(300);
    for ($i = 0; $i < $count; $i++) $kept[$i] = [tail($text, $i), 'x'][0];
}

for ($round = 0; $round < 2000; $round++) fill('some text', 300);
fill(str_repeat('x', 3 << 20), 300);
