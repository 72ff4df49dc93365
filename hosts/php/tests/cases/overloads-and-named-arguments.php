<?php
// __get(), offsetGet(), __call(), __callStatic() and named arguments, as their objects and callees change.
#[AllowDynamicProperties]
class Bag implements ArrayAccess
{
    const STEP = 4;
    private $secret = 'secret';
    public function __construct(public array $items = [], public int $step = self::STEP, public $last = 'last') {}
    public function __destruct() { $GLOBALS['freed']++; }
    public function __get($name) { return $name === 'again' ? @$this->again . '!' : $this->items[$name] ?? throw new RangeException($name); }
    public function __call($name, $arguments) { return "call $name" . json_encode($arguments); }
    public static function __callStatic($name, $arguments) { return static::class . " $name" . count($arguments); }
    public function inside() { return [self::absent(1), Bag::absent(), Other::absent()]; }
    public static function outside() { return static::absent(1, 2); }
    public function offsetGet($key): mixed { return $key === 'bad' ? throw new RangeException('bad') : [$key, $this->step]; }
    public function offsetExists($key): bool { return true; }
    public function offsetSet($key, $value): void {}
    public function offsetUnset($key): void {}
    public function pick($a = 'a', $b = 'b', $c = 'c') { return "$a$b$c" . func_num_args(); }
}
class Other extends Bag
{
    public $name = 'declared';
    public function magic() { return 'real'; }
    public function pick($c = 'C', $b = 'B', $a = 'A') { return "$a$b$c"; }
}

function shape($first, float $scale = 2, array $list = [1], &$out = null, $late = LATE, ...$rest) { $out = $first; return [$scale, $list, $late, $rest]; }
function picky(int $n) { return $n % 89 ? "p$n" : throw new RangeException('picky'); }

function round_of(int $n): array
{
    $bag = $n > 2500 && $n % 2 ? new Other(step: $n) : new Bag(last: "l$n", items: ['name' => "n$n", 'secret' => 'hidden']);
    if ($n % 7 == 0) $bag->dynamic = $n;
    $parts = [];
    foreach ([fn() => $bag->name, fn() => $bag->secret, fn() => $bag->again, fn() => $bag->dynamic, fn() => (new Bag(['k' => [$n]]))->k,
        fn() => [$bag[$n], $bag['12'], $bag["k$n"], $bag[1.5], (new Bag())[$n % 50 ? 'good' : 'bad']],
        fn() => $bag->magic($n, picky($n)), fn() => (new Bag())->magic(...[$n], key: 1), fn() => [$bag->inside(), $bag::outside(), Other::made()],
        fn() => $bag->pick(c: picky($n), a: $n), fn() => $bag->pick($n, c: "c$n"), fn() => $n % 100 ? 0 : $bag->pick(1, a: 2, c: 3),
        fn() => shape(list: [$n], first: picky($n)), fn() => [shape($n, out: $set), $set], fn() => shape($n, late: 1, other: $n),
        fn() => shape(scale: $n)] as $attempt) {
        try {
            $parts[] = $attempt();
        } catch (Throwable $caught) {
            $parts[] = $caught->getMessage() . $caught->getLine();
        }
    }
    return $parts;
}

define('LATE', 'late');
for ($n = 1, $freed = 0, $digest = ''; $n <= 3000; $n++) {
    $digest = md5($digest . $line = json_encode([round_of($n), $freed]));
    if ($n > 2998) echo $line, "\n";
}
echo $digest, "\n";
