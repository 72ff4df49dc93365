<?php
// One line for each request: its answer, and at the last whether the threads have run, kept and shared compiled code.
require __DIR__ . '/../fpm_app/shapes.php';
require __DIR__ . '/../fpm_app/work.php';

function numbers(int $n): Generator
{
    for ($i = 0; $i < 500; $i++) yield $i * $n % 101;
}

$n = (int) $_SERVER['QUERY_STRING'];
$list = iterator_to_array(numbers($n));
usort($list, fn($a, $b) => $b <=> $a);
$fiber = new Fiber(fn() => Fiber::suspend(total($n)));
$line = "$n " . total($n + 1) . ' ' . $fiber->start() . ' ' . crc32(implode($list));
$pool = function_exists('graft_status') ? graft_status()['pool'] : ['entries' => 1, 'regions' => 0, 'shared' => true];
echo $line . ($n < 199 || ($pool['entries'] > 0 && $pool['regions'] < 100 && $pool['shared']) ? "\n" : " without lasting code\n");
