<?php
// Callables by name, defaults that are constants, classes as values, buffered output, keys whose hash is not known yet,
// and returns that run destructors or have a symbol table.
const USERS = 5;

class Model
{
    const PLAIN = 'plain', WHOLE = 3, DERIVED = USERS + 1;
    public function __construct(public int $id = 0) {}
    public function __destruct() { if ($this->id % 97 == 96) throw new LogicException("~$this->id"); $GLOBALS['freed']++; }
    public function Shown($n) { return "shown$n"; }
    private function hidden($n) { return 'hidden'; }
    public function __call($name, $arguments) { return "magic $name"; }
    public static function made($n) { return static::class . $n; }
    public static function typed(float $real = self::WHOLE, int $most = PHP_INT_MAX, string $text = self::PLAIN) { return [$real, $most > 9, $text]; }
    public static function loose($n, $a = self::DERIVED, $b = USERS, $c = [USERS], $d = INF, $e = LATER)
    {
        foreach ([$a, $b, $c, $d, $e] as $each) $n .= gettype($each);
        return $n . $a . $b . $e;
    }
    public function closures() { return [fn() => $this->id, static fn() => static::class, fn() => fn() => $this::PLAIN]; }
}
class Child extends Model { const PLAIN = 'child'; }

function Hook($n) { return "hook$n"; }
function owner(int $n) { $first = new Model($n); $second = new Model($n + 1); return "owner$n"; }
function exposed(int $n) { $made = new Model(); if ($n % 3 == 0) extract(['extra' => new Model()]); return $n % 2 ? $made : [$n]; }

function keys(int $n): array
{
    $text = substr("The Quick [Brown] @Fox`{ JUMPS Zz\xc9\xe9 over", $n % 7, $n % 41);
    $table = unserialize(serialize([lowered($text) => 1, 'k' => 2]));
    $table[$text . ''] ??= 3;
    return [bin2hex(strtolower($text)), isset($table[strtolower($text)]), count($table), $table[lowered($text)]];
}
function lowered(string $text) { return strtr($text, array_combine(range('A', 'Z'), range('a', 'z'))); }

function merged(int $n): array
{
    $own = [$n];
    $own[] = 1;
    return [array_merge($own, [2]), array_replace($own, [3]), array_diff_key($own, [0]), array_intersect_key($own, [0]), $own];
}

function round_of(int $n): array
{
    $object = $n % 3 ? new Model() : new Child();
    $name = $n % 2 ? 'Model' : '\child';
    $callable = ['hook', 'HOOK', '\Hook', 'strrev', [$object, 'shown'], [new Model(), 'Shown'], [$object, 'hidden'], [$object, 'made'],
        'Child::made', ['Model', 'made'], $n % 1000 > 900 ? 'absent' : 'hook'][$n % 11];
    [$id, $class, $outer] = $object->closures();
    ob_start();
    echo $n, '', 'text', str_repeat('x', $n % 100 ? 1 : 20000), $n > 5, $n < 5;
    $parts = [md5(ob_get_clean()), $id(), $class(), $outer()(), $object::PLAIN, $name::PLAIN, $object instanceof $name, Model::typed(),
        keys($n), (array) ($n % 2 ? null : [1]), ['k' => 1, $n, 9 => 2, "t$n"], gettype(exposed($n)), merged($n)];
    exposed($n);
    foreach ([fn() => owner($n), fn() => Model::loose($n), fn() => $callable($n), fn() => call_user_func($callable, $n),
        fn() => call_user_func_array($callable, [$n])] as $attempt) {
        try {
            $parts[] = $attempt();
        } catch (Throwable $caught) {
            $parts[] = $caught->getMessage() . $caught->getLine();
        }
    }
    return $parts;
}

for ($n = 1, $freed = 0, $digest = ''; $n <= 3000; $n++) {
    if ($n == 1500) define('LATER', 'later');
    $digest = md5($digest . $line = json_encode([round_of($n), $freed]));
    if ($n > 2997) echo $line, "\n";
}
ob_start(fn($chunk) => "[$chunk]", 8);
for ($n = 0; $n < 20; $n++) echo "e$n";
echo $digest, "\n";
