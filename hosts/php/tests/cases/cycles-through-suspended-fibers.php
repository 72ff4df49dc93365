<?php
// Whatever holds a suspended fiber from inside it, the collector finds the cycle.
class Holder
{
    public static int $alive = 0;
    public Fiber $fiber;

    public function __construct() { self::$alive++; }
    public function __destruct() { self::$alive--; }
    public function wait() { return Fiber::suspend(); }
    public function second($first, $second) { return $second; }
    public function waiter() { return function () { try { return Fiber::suspend(); } finally { $this->fiber; } }; }
    public function __call($name, $arguments) { return Fiber::suspend(); }
}

function second($first, $second) { return $second; }
function wait() { return Fiber::suspend(); }

$bodies = [
    'an argument' => function ($weak) { while (true) second($weak->get(), Fiber::suspend()); },
    'an outer argument' => function ($weak) { while (true) second([$weak->get()], second(1, wait())); },
    'the object of a pending call' => function ($weak) { while (true) $weak->get()->second(1, wait()); },
    'the object of a running call' => function ($weak) { while (true) $weak->get()->wait(); },
    'the object of a magic call' => function ($weak) { while (true) $weak->get()->absent(); },
    'a running closure' => function ($weak) { while (true) $weak->get()->waiter()(); },
];
foreach ($bodies as $name => $body) {
    for ($round = 0; $round < 30; $round++) {
        $holder = new Holder();
        $holder->fiber = new Fiber($body);
        $holder->fiber->start(WeakReference::create($holder));
        for ($i = 0; $i < 20; $i++) $holder->fiber->resume();
        unset($holder);
    }
    gc_collect_cycles();
    echo "$name: ", Holder::$alive, " alive\n";
}
