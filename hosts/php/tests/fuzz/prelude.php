<?php
// What every random program builds on. Whatever a program could notice is printed: warnings and exceptions
// with their lines, and each destructor.

function caught(Throwable $e): void
{
    echo get_class($e), $e->getMessage(), $e->getLine(), '/', count($e->getTrace()), "\n";
}

// Handlers may change what the interrupted code can still reach.
set_error_handler(function ($level, $text, $file, $line) {
    echo "$text@$line\n";
    $GLOBALS['g'] = Base::$warnings++ & 4 ? "w$line" : $line;
    if (Base::$strict) throw new ErrorException($text);
});

enum Suit: int
{
    case Hearts = 1;
    case Spades = 2;

    public function other(): self { return match ($this) { self::Hearts => self::Spades, self::Spades => self::Hearts }; }
}

interface Marked {}

class Base
{
    const LIMIT = 7;
    public static $shared = 0, $warnings = 0, $strict = false, $alive = 0, $meddled = null;
    public static array $list = [];
    public static int $total = 0;
    public $any = 1;
    public int $n = 0;
    public float $x = 0.5;
    public array $items = [1, 2, 3];
    public ?Base $next = null;
    public string $text = '';
    public int|string $late;
    private $own = 'base';

    public function __construct(public readonly int $id = 0) {}
    public function __debugInfo() { return [$this->id, $this->any, $this->n, $this->x, $this->items, $this->next, $this->text]; }
    public function __toString(): string { return "#$this->id"; }
    public function get() { return $this->any; }
    public function same() { return $this; }
    public function &place() { return $this->any; }
    public function put($v): static { $this->any = $v; return $this; }
    public function add(int $by = 1): int { return $this->n = ($this->n + $by) % 1000; }
    public function getter() { return fn($z) => [$this->own, $this->any = $z, static::LIMIT]; }
    public function each() { foreach ($this->items as $key => $item) yield $key => $item; }
    public static function make($id) { return new static((int) $id); }
    public static function twice($v) { return [$v, static::class]; }
}

class Loud extends Base implements Marked
{
    const LIMIT = 8;
    private $own = 'loud';

    public function __construct(int $id = 0) { parent::__construct($id); self::$alive++; }
    public function __clone() { self::$alive++; }
    public function get() { return $this->items; }

    public function __destruct()
    {
        self::$alive--;
        $trace = debug_backtrace(DEBUG_BACKTRACE_IGNORE_ARGS);
        echo "~$this->id@", $trace[0]['line'] ?? 0, '/', count($trace), "\n";
        if (!self::$meddled) return;
        [self::$meddled->any, self::$meddled->text, self::$shared, $GLOBALS['g']] = [[$this->id], "t$this->id", "s$this->id", "g$this->id"];
        if (self::$strict && $this->id % 5 == 2) throw new Exception('from a destructor');
    }
}

final class Magic extends Base implements ArrayAccess, IteratorAggregate, Countable
{
    public function add(int $by = 2): int { return parent::add($by * 2) + 1; }
    public function __get($name) { return $name; }
    public function __set($name, $v) { $this->any = $v; }
    public function __isset($name) { return $this->n > 2; }
    public function __call($name, $arguments) { return $arguments; }
    public static function __callStatic($name, $arguments) { return $arguments; }
    public function __invoke($z) { return $this->any = $z; }
    public function offsetExists($key): bool { return isset($this->items[$key]); }
    public function offsetGet($key): mixed { return $this->items[$key] ?? null; }
    public function offsetSet($key, $v): void { $this->items[$key ?? 0] = $v; }
    public function offsetUnset($key): void { unset($this->items[$key]); }
    public function getIterator(): Iterator { return new ArrayIterator($this->items); }
    public function count(): int { return $this->n; }
}

// The same members as Base's, in other places and with other types.
#[AllowDynamicProperties]
class Stranger
{
    public $text = 's', $next = null, $any = 2, $items = ['k1' => 1], $x = 1, $id = 9;
    public float $n = 1;

    public function get() { return $this->text; }
    public function put($v) { $this->id = $v; return $this; }
    public function add($by = 3, $unused = [1]) { return $this->x + $by; }
}

// Objects that live long, and that the collector hears of as they are looked at.
final class Pool
{
    public static array $objects = [], $kept = [], $ballast = [];
    public static int $turn = 0;

    public function __construct() {}
    public static function next(): Base { return self::$objects[self::$turn++ % 12000] ??= new Base(); }
    public static function keep(): void { self::$kept[] = new self(); }
}

class Holder
{
    public function __construct(public $held = null) {}
    public static function kept(): static { static $kept; return $kept ??= new static(); }
}

final class Steps implements Iterator
{
    private int $taken = 0;

    public function __construct(private array $items) {}
    public function current(): mixed { return picky(current($this->items)); }
    public function key(): mixed { return key($this->items); }
    public function next(): void { $this->taken++; next($this->items); }
    public function rewind(): void { reset($this->items); }
    public function valid(): bool { return $this->taken < 4 && key($this->items) !== null; }
}

function fixed() { static $array = new SplFixedArray(5); return $array; }
function weak() { static $map = new WeakMap(); return $map; }
function bare($v, $name) { $o = new stdClass(); $o->any = $v; $o->$name = 1; return $o; }
function typed(int|string ...$all) { return $all; }
function varied($n) { return [1, "k" . $n % 2, null, 0.0, [$n], '0', new Base(), true, [], 0, ''][$n % 11]; }
function knot(Base $o) { return $o->next = $o; }
function same($v) { return $v; }
function nothing() {}
function triple($first, $second) { return [$first, $second, 3]; }
function half(float $v): float { return $v / 2; }
function bump(&$v, $by = 1) { $v = is_int($v) ? $v + 1 : $by; return $v; }
function grown(array $list, $v) { $list[] = $v; return $list; }
function gather(...$all) { return $all; }
function tail(int $first, ...$rest) { return $rest ? $rest[0] : $first; }
function given($first = 1, $second = Base::LIMIT) { return [func_num_args(), func_get_args(), $second]; }
function defaulted($v, $limit = Base::LIMIT, $most = PHP_INT_MAX, $late = [Loud::LIMIT]) { foreach ($late as $n) $limit += $n; return [$v, $limit, $most]; }
function buffered($text, $v) { ob_start(); echo $text, is_scalar($v) ? $v : ''; return ob_get_clean(); }
function picky($v) { if ($v === 3) throw new Exception('three'); return $v; }
function relay_picky($held, $v) { $own = [$held]; $picked = picky($v); return [$own, $picked]; }
function counter() { static $calls = 0; return ++$calls; }
function globally($v) { global $g; $old = $g; $g = $v; return $old; }
function callers($v) { return array_column(debug_backtrace(), 'function')[1] ?? $v; }
function depth($n, $v) { return $n > 0 ? depth($n - 1, $v) : $v; }
function apply(callable $f, $v) { return $f($v); }
function upto($n) { for ($i = 0; $i < $n; $i++) yield $i => [$i]; }
function relay($from) { $last = yield from $from; yield $last; }
function echoing($v) { try { while (true) $v = yield $v; } finally { echo "closed\n"; } }

function roots(): string { return 'roots: ' . gc_status()['roots'] . "\n"; }

function collect(): int
{
    gc_collect_cycles();
    gc_collect_cycles();
    return Base::$alive;
}

// Leaves the collector room for only a few more roots, and enough garbage that it keeps its threshold.
function crowd(int $room): void
{
    for ($i = 0; $i < 100; $i++) knot(new Base());
    ['roots' => $roots, 'threshold' => $threshold] = gc_status();
    for ($i = min($threshold - $roots - $room, count(Pool::$ballast)); --$i > 0;) $seen = Pool::$ballast[$i];
}

while (count(Pool::$ballast) < 10000) Pool::$ballast[] = new stdClass();
