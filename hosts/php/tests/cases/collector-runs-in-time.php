<?php
// The collector runs when it has heard of 10,000 values. Most of those here are only looked at, or kept.
class Record
{
    public function __construct(public int $price = 1) {}
    public function price(): int { return $this->price; }
}

class Garbage
{
    public static int $waiting = 0, $most = 0;
    public $self;

    public function __construct() { $this->self = $this; self::$most = max(self::$most, ++self::$waiting); }
    public function __destruct() { self::$waiting--; }
}

function price(Record $record): int { return $record->price; }
function first(array $row): int { return $row[0]; }
function record(): Record { return new Record(); }

const COUNT = 15000;
// A run that finds no garbage would put off the later ones.
gc_disable();
for ($i = 0; $i < COUNT; $i++) [$records[], $stack[], $rows[]] = [new Record(), new Record(), [$i]];
gc_enable();

$uses = [
    'passed' => function (int $from) use ($records) { for ($i = $from; $i < $from + 20; $i++) price($records[$i]); },
    'passed arrays' => function (int $from) use ($rows) { for ($i = $from; $i < $from + 20; $i++) first($rows[$i]); },
    'called' => function (int $from) use ($records) { for ($i = $from; $i < $from + 20; $i++) $records[$i]->price(); },
    'assigned' => function (int $from) use ($records) { for ($i = $from; $i < $from + 20; $i++) $one = $records[$i]; },
    'popped' => function () use (&$stack) { static $kept = []; for ($i = 0; $i < 20; $i++) $kept[] = array_pop($stack); },
    'made' => function () { static $kept = []; for ($i = 0; $i < 20; $i++) $kept[] = new Record(); },
    'returned' => function () { static $kept = []; for ($i = 0; $i < 20; $i++) $kept[] = record(); },
];
foreach ($uses as $name => $use) {
    gc_collect_cycles();
    Garbage::$most = 0;
    for ($from = 0; $from < COUNT; $from += 20) {
        new Garbage();
        $use($from);
    }
    echo "$name: ", Garbage::$most, " waited\n";
}
