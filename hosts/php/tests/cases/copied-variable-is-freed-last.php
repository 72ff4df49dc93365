<?php
// $copy only borrows what $given owns, but holds it until after $between has gone.
class Loud
{
    public function __construct(public $name) {}
    public function __destruct() { global $order; $order .= $this->name; }
}
function hold($given)
{
    $between = new Loud('b');
    $copy = $given;
}
$orders = [];
for ($i = 0; $i < 100; $i++) {
    $order = '';
    hold(new Loud('g'));
    $orders[$order] = true;
}
echo implode(' ', array_keys($orders)), "\n";
