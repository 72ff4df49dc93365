<?php
// Graft stands in for these functions, so keys, stability, warnings and exceptions must be as PHP has them.
set_error_handler(function ($level, $text) { echo $text, "\n"; });
function run(array $list, int $round): string
{
    $mapped = array_map(fn($x) => $round === 40 && $x === 3 ? throw new Exception('three') : $x * 7 % 5, $list);
    $sorted = $kept = array_filter($mapped, fn($x) => $x);
    usort($sorted, fn($a, $b) => $round === 45 ? $a > $b : $a - $b);
    uasort($kept, fn($a, $b) => $a % 2 <=> $b % 2);
    return json_encode([$sorted, $kept, array_reduce($kept, fn($text, $x) => $text . $x, '>')]);
}
for ($round = 0, $last = ''; $round < 50; $round++) {
    try {
        $text = run($round < 30 ? range(1, 7) : ['a' => 1, 5 => 2, 'c' => 3, 4, 5.0], $round);
    } catch (Exception $e) {
        $text = implode(' ', array_map(fn($call) => substr($call['function'], 0, 8), $e->getTrace()));
    }
    if ($text !== $last) echo "$round: ", $last = $text, "\n";
}
