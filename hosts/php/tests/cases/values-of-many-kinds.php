<?php
// Tests, sums and calls whose operands keep changing in kind, and the library's shortcuts at their edges.
class Adder
{
    public function __invoke($n) { return $n + 1; }
    public function addTwo($n) { return $n + 2; }
    public static function addThree($n) { return $n + 3; }
}

abstract class Unit
{
    const SIZE = 1;

    public static function scale() { return static::class; }
    public function describe() { return [static::SIZE, static::scale()]; }
}
class Metre extends Unit {}
class Mile extends Unit { const SIZE = 'long'; public static function scale() { return 1609; } }
class Late extends Unit { const SIZE = [PHP_EOL, STDIN ? 1 : 0]; }

function addFour($n) { return $n + 4; }

function attempt(callable $action)
{
    try {
        return $action();
    } catch (Error $error) {
        return get_class($error);
    }
}

function round_of(int $n): array
{
    $adder = new Adder();
    $value = [1, 1.0, '1', 'a' . $n % 2, null, false, true, [], [$n], $adder, '', '0', 0.0, STDIN][$n % 14];
    $seen = [$value === 1, $value !== 'a1', $value === 1.0, $value === [], $value === $adder, !$value, empty($value),
        gettype($value ?: $n), match ($value) { 1 => 'int', '1' => 'string', default => 'other' }];

    $digits = ["$n", "00$n", '9223372036854775807', '999999999999999999', "$n.5", "-$n", " $n", '1e2'][$n % 8];
    array_push($seen, $digits * 100, $n - $digits, $digits > 1500, $n == $digits, (int) $digits, bin2hex($digits ^ '11'));

    $callable = [$adder, [$adder, 'ADDTWO'], [$adder, 'addThree'], 'addfour', 'AddFour', 'abs', fn($k) => -$k, 'absent'][$n % 9 % 8];
    array_push($seen, attempt(fn() => $callable($n)), attempt(fn() => call_user_func($callable, $n)));

    $unit = [new Metre(), new Mile(), new Late()][$n % ($n < 2000 ? 2 : 3)];
    array_push($seen, $unit->describe(), $unit::SIZE, $unit::scale());
    array_push($seen, fmod($n * 6364136223846793005, 2 ** ($n % 40)), fmod($n ** 4 - 900, 1 + $n % 97), fmod($n / 3, 2 + $n % 3 / 2));

    $numbers = $unsorted = array_map(fn($k) => ($k * $n * 7919) % 101 - 50, range(0, $n % 19));
    if ($n % 5 == 0) $numbers[] = [PHP_INT_MAX, 0.5, '3', PHP_INT_MIN][$n % 4];
    next($numbers);
    $n % 2 ? sort($numbers) : rsort($numbers);
    $numbers[] = key($numbers);
    array_push($seen, $unsorted, $numbers, array_sum($numbers), min($numbers), max($numbers), implode($n % 3 ? ', ' : '', $numbers));

    $text = ['plain', '', "a<$n", "it's", 'b&amp;', "caf\u{e9}", "\xff", "bell\x07", '"'][$n % 9];
    $flags = [ENT_QUOTES | ENT_SUBSTITUTE, ENT_NOQUOTES, ENT_HTML5 | ENT_DISALLOWED, ENT_XML1 | ENT_QUOTES][$n % 4];
    return [$seen, htmlspecialchars($text), htmlspecialchars($text, $flags, 'utf-8', $n % 5 > 1)];
}

for ($n = 1, $digest = ''; $n <= 3000; $n++) {
    $digest = md5($digest . $line = json_encode(round_of($n), JSON_PRESERVE_ZERO_FRACTION | JSON_THROW_ON_ERROR | JSON_INVALID_UTF8_IGNORE));
    if ($n > 2998) echo $line, "\n";
}
echo $digest, "\n";
