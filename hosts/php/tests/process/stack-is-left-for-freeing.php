<?php
// Recursion takes no C stack in the interpreter, so at its bottom a fiber still has room to free a long chain.
class Link { public $next; }

function chain(int $length): ?Link
{
    for ($head = null; $length--; $head = $link) {
        $link = new Link();
        $link->next = $head;
    }
    return $head;
}

function down(int $depth, int $length): int
{
    if ($depth) return down($depth - 1, $length) + 1;
    $chain = chain($length);
    $chain = null;
    return 0;
}

for ($i = 0; $i < 3000; $i++) down(300, 3);
$fiber = new Fiber(fn() => down(10000, 14000));
$fiber->start();
echo $fiber->getReturn(), "\n";
