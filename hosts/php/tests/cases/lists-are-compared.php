<?php
// Lists are compared element by element, whether they are literals, variables or results, and whatever they hold.
final class Loud
{
    public function __construct(public int $n) {}
    public function __destruct() { $GLOBALS['freed']++; }
}

function pair($first, $second): array { return [$first, $second]; }

function literals($a, $b, $c, $d): string
{
    return ([$a, $b] <=> [$c, $d]) . (int) ([$a, $b] < [$c, $d]) . (int) ([$a, $b] >= [$c, $d]) . (int) ([$a, $b] == [$c, $d])
        . (int) ([$a, $b] !== [$c, $d]) . ([$a] <=> [$c, $d]) . (pair($a, $b) <=> pair($c, $d));
}

function mixed_sides($a, $b, array $list): string
{
    return ([$a, $b] <=> $list) . (int) ($list === [$a, $b]) . (int) ([$a, $b] != [1, 'a']);
}

function variables(array $left, array $right): string
{
    switch ($left) {
        case $right: $same = 'y'; break;
        default: $same = 'n';
    }
    return ($left <=> $right) . (int) ($left === $right) . (int) ($left <= $right) . $same . match ($left) { $right => 'y', default => 'n' };
}

$freed = 0;
$integers = [0, 1, -1, PHP_INT_MAX, PHP_INT_MIN];
$numbers = [0, 1, 1.0, -0.0, 2.5, INF, NAN, PHP_INT_MAX, (float) PHP_INT_MAX];
$texts = ['', 'a', 'ab', 'z', '10', '9', '1e1', str_repeat('a', 2)];
$others = [null, false, true, 0, 1, 'a', '1', 1.5, [1]];
foreach ([$integers, $numbers, $texts, $others] as $values) {
    $seen = '';
    foreach ($values as $a) {
        foreach ($values as $b) {
            foreach ($values as $c) {
                $holed = [$c, 0, $b];
                unset($holed[1]);
                $seen .= literals($a, $b, $c, $a) . literals($a, $b, $a, $c);
                foreach ([[$a, $c], [$c, $b], [$a], [1 => $b, 0 => $a], $holed, [$a, &$b], []] as $list) {
                    $seen .= mixed_sides($a, $b, $list) . variables([$a, $b], $list) . variables($list, $list);
                }
                unset($list);
            }
        }
    }
    echo md5($seen), "\n";
}

for ($i = $sum = 0; $i < 20000; $i++) {
    $sum += [$i % 3, "k$i", $i > 19000 ? new Loud($i) : 0] <=> [1, 'k' . $i % 7, $i > 19000 ? new Loud(19500) : 0];
}
echo $sum, ' ', $freed, "\n";
