<?php
// A closure lets go of what it has captured and then of its object. A call lets go of its named extras first.
class Loud
{
    public static string $order = '';

    public function __construct(private string $name) {}
    public function __destruct() { self::$order .= $this->name . debug_backtrace()[0]['line']; }
    public function capture($value) { return fn() => $value; }
}

class Quiet
{
    public function __construct(private $held = null) {}
    public function capture($value) { return fn() => $value; }
}

function ignore(...$all) { for ($i = 0; $i < 3; $i++); }

function rounds(): array
{
    for ($outcomes = [], $round = 0; $round < 2000; $round++) {
        Loud::$order = '';
        $closure = (new Quiet())->capture(new Quiet());
        $closure = null;
        $ids = spl_object_id($first = new stdClass()) - spl_object_id($first = new stdClass());
        $closure = (new Quiet(new Loud('held')))->capture(new Loud('captured'));
        $closure = $first = null;
        ignore(new Loud('positional'), key: new Loud('named'));
        $outcomes[Loud::$order . ' ' . $ids] = true;
    }
    return array_keys($outcomes);
}
echo implode("\n", rounds()), "\n";
