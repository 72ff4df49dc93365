<?php
// After each use the collector has heard of as many values as in stock, and in the same order: it calls
// destructors in that order, and later objects get the ids that it frees.
class Knot implements Countable
{
    public static string $order = '';
    public $self;

    public function __construct(public string $name) { $this->self = $this; }
    public function __destruct() { self::$order .= $this->name; }
    public function count(): int { return 1; }
    public function tiny() { return 1; }
    public function long() { return func_num_args() + count(get_defined_vars()); }
    public function each() { yield 1; }
}

function second($first, $second) { return $second; }
function owner_between($first, $last) { $own = [$first, $last]; $copy = $last; return 0; }
function by_reference(&$first, $second) { return $first; }
function checked($first, &$second): Knot { return $second; }
function exposed($first, $second) { extract([]); return $second; }
function thrower($first, $thrown, $last) { throw $thrown; }

$uses = [
    'passed' => fn($all) => second($all[2], $all[0]) && second($all[1], 1),
    'lent' => function ($all) { [$a, $b] = $all; gc_collect_cycles(); second($b, 1); second($a, 1); },
    'beside an owner' => fn($all) => owner_between($all[1], $all[0]),
    'through a reference' => function ($all) { $b = $all[1]; return by_reference($b, $all[0]); },
    'with its class checked' => function ($all) { $b = $all[1]; return checked($all[0], $b); },
    'with a symbol table' => fn($all) => exposed($all[0], $all[2]),
    'called' => function ($all) { [$a, $b, $c] = $all; gc_collect_cycles(); $c->tiny(); $b->long(); $a->tiny(); },
    'as a generator' => function ($all) { static $kept; $kept = $all[2]->each(); $all[1]->tiny(); },
    'counted' => fn($all) => count($all[2]) + $all[1]->tiny(),
    'dropped' => function ($all) { foreach ([$all[2], 1] as $unused) break; $all[1]->self; },
    'bound again' => function ($all) { $a = $all[2]; $b = &$a; gc_collect_cycles(); $b = &$a; $all[0]->tiny(); },
    'held by what it replaces' => function ($all) { $a = 0; $a = [&$a]; $a = $all[2]; $all[1]->tiny(); $a = 0; },
    'thrown past' => function ($all) { try { thrower($all[2], new Exception(), $all[1]); } catch (Exception) {} },
    'mapped' => fn($all) => array_map(fn($knot) => gc_collect_cycles(), $all),
    'sorted' => function ($all) { usort($all, fn($a, $b) => gc_collect_cycles() + 1); $plain = range(40, 1); sort($plain); return $plain; },
    'joined' => function () { $list = range(1, 3); return [implode('', $list), $list]; },
    'popped' => fn($all) => [array_pop($all), array_shift($all)],
    'compared' => function () { $lists = [range(1, 2), range(1, 3)]; gc_collect_cycles(); return [$lists[1] <=> $lists[0], $lists]; },
    'compared with literals' => function () { $lists = [range(1, 2), range(1, 2)]; gc_collect_cycles(); return [$lists[0] == [], $lists[1] < [1, count($lists)], $lists]; },
    'compared strictly, or with itself' => function () { $lists = [range(1, 2), range(1, 3)]; gc_collect_cycles(); return [$lists[0] === $lists[1], $lists[0] == $lists[0], $lists]; },
    'among the globals' => fn($all) => array_key_exists('absent', $GLOBALS),
];
foreach ($uses as $name => $use) {
    $outcomes = [];
    for ($round = 0; $round < 300; $round++) {
        $all = [new Knot('a'), new Knot('b'), new Knot('c')];
        gc_collect_cycles();
        $result = $use($all);
        $roots = gc_status()['roots'];
        [$all, $result, Knot::$order] = [null, null, ''];
        gc_collect_cycles();
        $outcomes[] = "$roots " . Knot::$order . ' ' . spl_object_id(new stdClass());
    }
    echo "$name: $outcomes[299] ", md5(implode(',', $outcomes)), "\n";
}
