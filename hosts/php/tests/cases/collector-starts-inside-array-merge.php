<?php
// Merging releases the values that it overwrites, which may start the collector, and so run destructors.
class Knot
{
    public static array $seen = [];
    public $self;

    public function __construct() { $this->self = $this; }

    public function __destruct()
    {
        self::$seen[implode(' ', array_column(debug_backtrace(), 'function'))] = true;
        $GLOBALS['holder']->text = str_repeat('n', 40);
    }
}

function measure(string $text, array $replaced, array $merged): int { return ord($text) + strlen($text); }

function merge_all(array $all, object $holder): int
{
    $length = 0;
    foreach ($all as $i => $unused) {
        $holder->text = str_repeat('a', 40 + $i % 2);
        $length += measure($holder->text, array_replace($all[$i], ['key' => 1]), array_merge($all[$i], ['other' => 1]));
    }
    return $length;
}

$holder = new class { public $text; };
for ($all = []; count($all) < 25000;) $all[] = ['key' => new stdClass(), 'other' => new stdClass()];
for ($round = 0; $round < 3; $round++) {
    gc_collect_cycles();
    for ($i = 0; $i < 200 + $round; $i++) new Knot();
    echo merge_all($all, $holder), "\n";
}
echo implode("\n", array_keys(Knot::$seen)), "\n";
