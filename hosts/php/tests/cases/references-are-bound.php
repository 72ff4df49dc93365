<?php
// =&, references in literals and closures, and static and global variables that are bound for the first time.
final class Loud
{
    public static string $log = '';
    public function __construct(public int $id, public array $inside = []) {}
    public function __destruct() { self::$log .= "~$this->id"; }
}

function &last(array &$list) { return $list[array_key_last($list)]; }

function put(array &$tree, array $path, $value)
{
    foreach ($path as $key) $tree = &$tree[$key];
    $tree = $value;
}

// The variable holds the only reference to the array that the new one lies in.
function descend(int $n)
{
    $node = [[new Loud($n), [$n]], new Loud(-$n)];
    $node = &$node[0];
    $node = &$node[1];
    return $node[0];
}

function rebind(int $n)
{
    $old = $n % 50 ? "t$n" : new Loud($n);
    $list = [1, $n];
    $old = &$unset;
    $old = &$old;
    $pair = [&$unset, 'k' => &$list[1], $n, &$list];
    $list[2] = &$old;
    $end = &last($list);
    $end = "e$n";
    $pair['k']++;
    $add = function ($more) use (&$n, $list) { return $n += $more + $list[1]; };
    return json_encode([$pair, $old, $add(1), $add(2), $n]);
}

function counter() { return function () { static $calls = 0, $from = PHP_INT_SIZE * LATE; return ++$calls + $from; }; }
function plain_counter() { return function () { static $calls = 0; return ++$calls; }; }

function globally(int $n)
{
    global $fresh, $kept;
    $kept .= $fresh === null ? 'n' : 's';
    $fresh = $n;
    $name = 'g' . $n % 3;
    return [isset($GLOBALS[$name]), empty($GLOBALS['g1']), array_key_exists($name, $GLOBALS), array_key_exists("never$n", $GLOBALS),
        array_key_exists($n % 2 ? 7 : 'gone', $GLOBALS), $GLOBALS['g1'], $GLOBALS[$name] ?? 'none', $_SERVER['argc'], defined('MIDWAY')];
}

define('LATE', 0);
[$g0, $g1, $kept, $gone, $digest, $GLOBALS[7]] = [null, 0, '', 1, '', 1];
unset($gone);
for ($n = 1; $n <= 3000; $n++) {
    $tree = [];
    put($tree, ['a', $n % 3, 'c'], $n);
    if ($n % 4) unset($fresh);
    if ($n == 2000) define('MIDWAY', 1);
    [$one, $other, $g1] = [counter(), plain_counter(), $n % 5 ? $n : '0'];
    $line = json_encode([$tree, descend($n), rebind($n), $one(), $one(), $other(), $other(), globally($n), $kept, Loud::$log]);
    $digest = md5($digest . $line);
    Loud::$log = $kept = '';
    if ($n > 2998) echo $line, "\n";
}
echo $digest, "\n";
