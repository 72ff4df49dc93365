<?php
// Nothing is printed between the allocation and the error that the interpreter would not print.
require __DIR__ . '/parts/memory_limit.php';

function work(int $size, string $mark): int
{
    $text = str_repeat('x', $size);
    echo $mark;
    return strlen($text);
}

for ($i = 0; $i <= 1000000; $i++) work($i < 1000000 ? 2 : 20 << 20, $i < 1000000 ? '' : 'too late');
