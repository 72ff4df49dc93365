<?php
// The error is PHP's own, and shutdown functions run.
require __DIR__ . '/parts/memory_limit.php';

function fill(int $count): void
{
    $queue = new SplQueue();
    for ($i = 0; $i < $count; $i++) $queue->push(new stdClass());
}

for ($round = 0; $round < 2000; $round++) fill(500);
fill(PHP_INT_MAX);
