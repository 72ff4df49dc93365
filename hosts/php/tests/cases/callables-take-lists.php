<?php
// Unpacking, call_user_func() and call_user_func_array() in a namespace and outside it, uksort() and array_filter()'s modes.
namespace Calls;

class Target
{
    public static int $freed = 0;
    function __destruct() { self::$freed++; }
    function pair($first = 'none', $second = 'none') { return [static::class, $first, $second, \func_num_args()]; }
    static function fixed(...$all) { return [static::class, $all]; }
    private function hidden() { return 'hidden'; }
    function inside() { return call_user_func([$this, 'hidden']); }
    function __call($name, $arguments) { return [$name, $arguments]; }
}
function typed(int $first, string $second = 'none', ...$rest) { return [$first, $second, $rest]; }
function changes(&$first, $second = 0) { return $first = [$first, $second]; }
function traced() { return array_column(debug_backtrace(), 'function'); }
function throws($first = 0) { $local = new Target; throw new \RangeException(json_encode($first)); }
function &shares() { static $kept = [1]; return $kept; }
function yields($first = 0) { yield $first; }
function deep(int $left) { return $left ? 1 + call_user_func_array(__FUNCTION__, [$left - 1]) : 0; }
function deep_unpacking(int $left, ...$rest) { return $left ? 1 + deep_unpacking($left - 1, ...$rest) : \count($rest); }

function attempts(): array
{
    return [
        fn($callable, $list) => call_user_func_array($callable, $list),
        fn($callable, $list) => \call_user_func_array($callable, $list),
        fn($callable, $list) => call_user_func($callable, 1, "two"),
        fn($callable, $list) => call_user_func($callable, ...$list),
        fn($callable, $list) => call_user_func($callable, 1, second: 2),
        fn($callable, $list) => [$callable(...$list), $list],
        fn($callable, $list) => $callable(1, ...$list, ...[new Target]),
        fn($callable, $list) => \call_user_func_array($callable, \array_slice($list, 1)),
        fn($callable, $list) => array_filter($list, $callable, ARRAY_FILTER_USE_KEY),
        fn($callable, $list) => array_filter($list, $callable, ARRAY_FILTER_USE_BOTH),
        fn($callable, $list) => array_map($callable, $list),
    ];
}

$log = [];
set_error_handler(function ($level, $message) use (&$log) { $log[] = $message; });
$callables = ['Calls\typed', 'calls\changes', 'Calls\traced', 'Calls\throws', 'Calls\shares', 'Calls\yields', 'max', 'absent',
    [new Target, 'PAIR'], [new Target, 'fixed'], [Target::class, 'fixed'], [new Target, 'inside'], [new Target, 'hidden'],
    (new Target)->pair(...), (new Target)->magic(...), fn($first = 0, $second = 0) => $first != $second, null];
for ($n = 0, $digest = '', $attempts = attempts(); $n < 2500; $n++) {
    $shared = $n;
    $holed = [1, 2, 3];
    unset($holed[1]);
    $list = [[], [$n], [$n, "s$n"], [&$shared, 2], $holed, [1, 'second' => 2], range(1, 11), range(1, 14), [1 => 5, 0 => 6]][$n % 9];
    $log = [];
    foreach ($attempts as $attempt) {
        try {
            $log[] = json_encode([$attempt($callables[$n % 17], $list), $shared, Target::$freed]);
        } catch (\Throwable $caught) {
            $log[] = str_replace(__DIR__, '', $caught->getMessage()) . $caught->getLine() . \count($caught->getTrace());
        }
    }
    $keyed = $n % 2 ? [3 => 'a', "k$n" => 'b', 'bb' => 'c', -1 => 'd'] : ['a', 'b', 'c'];
    uksort($keyed, fn($left, $right) => $n % 5 ? \strlen($right) <=> \strlen($left) ?: $right <=> $left : $left > $right);
    $log[] = [$keyed, array_filter($keyed, fn($key) => $key > 1, $n % 3 ? ARRAY_FILTER_USE_KEY : '2')];
    $digest = md5($digest . $line = json_encode($log));
    if ($n == 2414) echo $line, "\n";
}
echo $digest, ' ', deep(300), ' ', deep_unpacking(20000, 1, 2, 3, 4, 5), "\n";
