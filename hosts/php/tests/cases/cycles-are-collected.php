<?php // Leaving out reference counts must not hide garbage cycles from the collector.
class Knot { public $self; function __construct() { $this->self = $this; } }
class Link { public $other; }
function tangle() { $a = new Link; $a->other = new Link; $a->other->other = $a; return $a; }
function main() {
    for ($i = 0; $i < 150000; $i++) { new Knot; tangle(); $kept = tangle(); }
    for ($i = 0; $i < 150000; $i++) $kept = new Knot;
    echo memory_get_peak_usage() < 8 << 20 ? "collected\n" : "leaked\n";
}
main();
