<?php
// An inlined method owns its object but has only borrowed its argument. The argument must still be freed.
class Item { public $weight = 1; public static $alive = 0; function __destruct() { self::$alive--; } }
class Scale { function weigh(Item $item) { return $item->weight; } }
class Shelf { public $item; }
function total(Shelf $shelf) { return (new Scale)->weigh($shelf->item); }
$shelf = new Shelf;
$sum = 0;
for ($i = 0; $i < 3000; $i++) {
    $shelf->item = new Item;
    Item::$alive++;
    $sum += total($shelf);
}
echo $sum, ' ', Item::$alive, "\n";
