<?php
// Loops by reference and over iterators, the internal pointer, fixed arrays, and callbacks that are named.
final class Countdown implements Iterator
{
    public function __construct(private int $left) {}
    public function current(): mixed { return $this->left == 6 ? throw new RangeException('six') : [$this->left]; }
    public function key(): mixed { return "k$this->left"; }
    public function next(): void { $this->left--; }
    public function rewind(): void {}
    public function valid(): bool { return $this->left > 0; }
}

class Order
{
    public static function compare($one, $other) { return $other <=> $one; }
    public static function tag($value) { return static::class . $value; }
    private function twice($value) { return 2 * $value; }
    public function all(array $values) { return array_map([$this, 'twice'], $values); }
}
class Reversed extends Order {}

function is_odd($value) { return $value & 1; }
function total(int ...$terms) { return array_sum($terms); }

function by_reference(int $n): array
{
    $values = $n % 2 ? range(0, 5) : ['a' => 1, 7 => 2, 'b' => 3];
    if ($n % 5 == 0) unset($values[array_key_first($values)]);
    foreach ($values as $key => &$value) {
        if ($n % 7 == 0 && $value == 2) $values[] = 10;
        if ($n % 9 == 0 && $value == 2) $values = ['other' => 4, 5];
        $value .= $key;
    }
    $copy = $values;
    $copy[] = $value = 'last';
    return [$values, $copy];
}

function by_pointer(int $n): array
{
    $queue = $before = $n % 4 ? ["a$n", $n, [$n], null] : ['x' => $n, 3 => 'y'];
    $seen = [next($queue), key($queue), end($queue), next($queue), next($queue), current($queue), reset($queue)];
    for ($i = $n % 6; $i > 0; $i--) $seen[] = array_shift($queue);
    $queue[] = end($queue);
    return [$seen, $queue, key($before)];
}

function grouped(int $n): array
{
    for ($i = 0; $i < 12; $i++) {
        $groups[($n + $i) % 3 ? "g$i"[1] . 'x' : $i % 4][] = $i;
        $counts["w" . $i % 3] = ($counts["w" . $i % 3] ?? -$n) . $i * 1000003;
        if ($i == $n % 12) $earlier = $counts;
    }
    return [$groups, $counts, $earlier, ['id' => $n, 'name' => "n$n", 'id' => [$n]]];
}

function round_of(int $n, SplFixedArray $fixed): array
{
    $values = [3, $n, 1];
    usort($values, [Order::class, 'compare']);
    $seen = [by_reference($n), by_pointer($n), grouped($n), array_map([Reversed::class, 'tag'], $values),
        array_filter($values, 'IS_ODD'), array_map(is_odd(...), $values), (new Reversed())->all($values)];
    try {
        foreach (new Countdown($n % 8) as $key => [$value]) $seen[] = $key . $value;
        $fixed[$n % 4] = "v$n";
        $fixed[0] .= $fixed[$n < 2000 ? 1 : $n % 5];
        $fixed[0] = substr($fixed[0], -9);
        $seen[] = total($n, $n < 2500 ? 1 : '2');
    } catch (RuntimeException $caught) {
        $seen[] = $caught->getLine();
    }
    return [$seen, (array) $fixed];
}

$fixed = SplFixedArray::fromArray(['', '', '', '']);
for ($n = 1, $digest = ''; $n <= 3000; $n++) {
    $digest = md5($digest . $line = json_encode(round_of($n, $fixed)));
    if ($n > 2998) echo $line, "\n";
}
echo $digest, "\n";
