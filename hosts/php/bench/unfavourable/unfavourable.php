<?php
// Programs that do little but what compiling can hardly speed up. Usage: unfavourable.php NAME

function fail(int $depth): int
{
    if ($depth === 0) throw new RangeException('too far', 3);
    return fail($depth - 1) + 1;
}

function exceptions(): int
{
    for ($i = $sum = 0; $i < 600000; $i++) {
        try {
            $sum += fail($i % 4);
        } catch (RangeException $error) {
            $sum += $error->getCode();
        }
    }
    return $sum;
}

class Bag
{
    private array $values = [];
    function __call($name, $arguments) { return strlen($name) + $arguments[0]; }
    function __set($name, $value) { $this->values[$name] = $value; }
    function __get($name) { return $this->values[$name]; }
    function __isset($name) { return isset($this->values[$name]); }
    function __toString() { return 'bag'; }
}

function magic(): int
{
    $bag = new Bag;
    for ($i = $sum = 0; $i < 1500000; $i++) {
        $bag->last = $bag->add($i);
        $sum += isset($bag->last) ? $bag->last + strlen("$bag") : 0;
    }
    return $sum;
}

function includes(): int
{
    for ($i = $sum = 0; $i < 60000; $i++) $sum += include __DIR__ . '/included.php';
    return $sum;
}

function many_methods(): int
{
    $objects = array_map(fn($n) => eval("return new class { function step(\$sum) { return \$sum + $n; } };"), range(1, 200));
    for ($round = $sum = 0; $round < 50000; $round++) {
        foreach ($objects as $object) $sum = $object->step($sum);
    }
    return $sum;
}

function pair(int $n): Generator
{
    yield $n;
    yield from [1];
}

function brief_generators(): int
{
    for ($i = $sum = 0; $i < 2000000; $i++) {
        foreach (pair($i) as $value) $sum += $value;
    }
    return $sum;
}

function callbacks_from_c(): int
{
    $keyed = array_flip(array_map('md5', range(1, 100)));
    for ($round = $sum = 0; $round < 6000; $round++) {
        $copy = $keyed;
        uksort($copy, fn($left, $right) => strcmp($left, $right));
        $sum += reset($copy) + count(iterator_to_array(pair($round), false));
    }
    return $sum;
}

function tally(...$values): int
{
    return count($values);
}

function unpacking(): int
{
    for ($i = $sum = 0, $values = range(1, 3); $i < 5000000; $i++) $sum += tally(...$values);
    return $sum;
}

class Handle
{
    static int $closed = 0;
    function __destruct() { self::$closed++; }
}

function destructors(): int
{
    for ($i = 0; $i < 5000000; $i++) $handle = new Handle;
    return Handle::$closed;
}

echo $argv[1](), "\n";
