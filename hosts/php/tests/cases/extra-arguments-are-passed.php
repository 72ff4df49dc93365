<?php
// Variadic functions, surplus arguments and call_user_func(), with the order in which all is released.
final class Noisy
{
    public function __construct(public string $name) {}
    public function __destruct() { $GLOBALS['log'] .= $this->name; }
    public function join($first, ...$rest) { return $first . count($rest); }
}
function none() { return func_num_args(); }
function rest($first, ...$rest) { $local = [$first]; return count($rest) + count($local); }
function typed(int $first, string ...$rest): string { return $first . implode($rest); }
function bump(&...$counters) { foreach ($counters as &$counter) $counter++; }
function all($first = 1) { return count(func_get_args()); }
function throws(int $n, ...$rest) { if ($n % 50 === 0) throw new Exception("at $n"); return $rest; }
function counted($a, $b = 2) { return func_num_args(); }
function by_reference(&$n) { return ++$n; }

function round_of(int $n): string
{
    $text = "t$n";
    $a = $b = $n;
    $list = [$n, $text];
    bump($a, $b);
    $closure = fn($x, ...$more) => $x + count($more);
    try {
        $thrown = count(throws($n, new Noisy('t'), $list));
    } catch (Exception $caught) {
        $thrown = $caught->getMessage() . count($caught->getTrace()[0]['args'] ?? []);
    }
    return implode(',', [none(), none($text, $list, new Noisy('a'), new Noisy('b')), rest($text), rest(new Noisy('c'), $text, new Noisy('d')),
        $n % 97 ? rest(1, 2) : rest(1, named: 2), typed($n, $text, $n), $a + $b, all(), all(1, $list, 3), $thrown, counted(1), counted(1, 2),
        (new Noisy('e'))->join($text, new Noisy('f')), $closure($n, $text, $list), call_user_func($closure, $n, $text),
        call_user_func('rest', $list, $text), call_user_func($n % 89 ? $closure : 'none', 1), @call_user_func('by_reference', $a), $a]);
}

$log = '';
for ($n = 1, $digest = ''; $n <= 3000; $n++) {
    $line = round_of($n) . " $log";
    $log = '';
    $digest = md5($digest . $line);
    if ($n % 1450 < 2) echo $line, "\n";
}
echo $digest, "\n";
