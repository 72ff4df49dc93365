<?php // Numbers as a database gives them and a template prints them, among others that only look alike.
final class Totals { public int $count = 0; public float $sum = 0; public $any = 0; }
function attempt(callable $work) { try { return $work(); } catch (Error $error) { return $error->getMessage(); } }

function work(string $text, $number): array {
    [$totals, $list, $own] = [new Totals, [$number], $number];
    return [
        attempt(fn() => [$text + $number, $number - $text, $text * $text, $text ** 2]), attempt(fn() => $number / $text),
        attempt(fn() => $text % 7), attempt(fn() => 5 | $text), (float) $text,
        $text == $number, $number < $text, $text <= $number, $text <=> $number,
        attempt(fn() => $own += $text), attempt(fn() => $own %= $text), attempt(fn() => $list[0] *= $text), attempt(fn() => $list['new'] -= $text),
        attempt(fn() => $totals->count += $text), attempt(fn() => $totals->sum += $text), attempt(fn() => $totals->any -= $text),
    ];
}

function show($value): string {
    ob_start();
    echo $value, ' ', "<$value>", 1, true, null;
    return ob_get_clean();
}

set_error_handler(function (int $level, string $message) use (&$digest) { hash_update($digest, $message); });
mt_srand(1);
$odd = ['', '.', '-.', '-.5', '.55', '55.', '-0.0', '-0', '1.2.3', '1e3', '1.5e1', ' 1.5', '1.5 ', '1.5x', '+1.5', '--1.5', "1.5\0",
    '0.30000000000000004', '9007199254740993.0', '99999999999999.9', '999999999999999.', '.000000000000001', 'NAN'];
$digest = hash_init('md5');
for ($i = 0; $i < 6000; $i++) {
    $text = match ($i % 5) {
        0 => $odd[mt_rand(0, count($odd) - 1)],
        1 => (string) mt_rand(-9, 999),
        default => mt_rand(-999, 999) . '.' . substr((string) mt_rand(), 0, mt_rand(1, 10)) . str_repeat('3', mt_rand(0, 5)),
    };
    hash_update($digest, serialize(work($text, [mt_rand(-9, 9), mt_rand(-99, 99) / 4.0, (float) $text, NAN][mt_rand(0, 30) % 4])));
}
echo hash_final($digest), "\n";

foreach ([14, -1, 17, 3] as $precision) {
    ini_set('precision', (string) $precision);
    $digest = hash_init('md5');
    for ($i = 0; $i < 6000; $i++) {
        $number = mt_rand(-99999, 99999) / 10 ** mt_rand(0, 9) * [1, 1.0, 10 ** mt_rand(1, 12), 0.1][$i % 4];
        hash_update($digest, show($i % 50 ? $number : [0.0, -0.0, INF, 999999999.9999, 1e9, 0.0001, 0.00005, 7.0][$i / 50 % 8]));
    }
    echo hash_final($digest), "\n";
}

// Ints of every length, printed and read again.
$wrong = 0;
for ($i = 0; $i < 60000; $i++) {
    $power = 10 ** ($i % (PHP_INT_SIZE == 8 ? 19 : 10));
    $number = [$power, $power - 1, PHP_INT_MAX - $i, $i, -$power, (PHP_INT_MAX - mt_rand() * (PHP_INT_SIZE == 8 ? mt_rand() : 1)) % $power][$i % 6];
    $text = (string) $number;
    $wrong += $text !== json_encode($number) || $text + 0 !== $number;
}
echo "$wrong wrong\n";
