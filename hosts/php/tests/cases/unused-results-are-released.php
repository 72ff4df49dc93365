<?php
class Counted {
    public static $alive = 0;
    public $self;
    function __construct() { self::$alive++; }
    function __destruct() { self::$alive--; }
}

function discard_popped($make) {
    $stack = [];
    for ($i = 0; $i < 300; $i++) {
        $stack[] = $make($i);
        array_pop($stack);
    }
}

function discard_arrays($objects, $text) {
    for ($i = 0; $i < 3000; $i++) {
        array_reverse($objects);
        array_slice($objects, 1);
        explode('a', "$text$i");
    }
}

discard_popped(fn($i) => new Counted);
echo Counted::$alive, "\n";
discard_popped(fn($i) => $i % 3 ? "text $i" : [new Counted]);
echo Counted::$alive, "\n";
discard_popped(function ($i) { $cycle = new Counted; return $cycle->self = $cycle; });
gc_collect_cycles();
echo Counted::$alive, "\n";

$before = memory_get_usage();
discard_arrays([new Counted, new Counted], 'banana');
echo Counted::$alive, ' ', memory_get_usage() - $before < 20000 ? 'level' : 'grown', "\n";

class Plain { public $part; }
function fresh_list($i) { return [$i, new Plain]; }
function fresh_object($part) { $local = new Plain; return new class($part) { function __construct(public $part) {} }; }
function discard_returned($make) {
    for ($i = 0; $i < 3000; $i++) {
        fresh_list($i);
        fresh_object($make($i));
    }
}

$before = memory_get_usage();
discard_returned(fn($i) => $i % 1000 == 999 ? new Counted : "text $i");
echo Counted::$alive, ' ', memory_get_usage() - $before < 20000 ? 'level' : 'grown', "\n";
