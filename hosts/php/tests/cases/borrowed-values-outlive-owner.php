<?php // A copy that took no reference must stay whole when its source is overwritten or changed in place.
class Node { public $next; function __construct(public $id) {} function __destruct() { $GLOBALS['order'] .= $this->id % 10; } }
class Holder { public $list = [0]; public $text = 'a'; }
function replace(Holder $h, $kept, $i) { $h->list = [$i]; return $kept[0]; }
function main() {
    $h = new Holder; $sum = 0;
    for ($i = 0; $i < 300; $i++) {
        $copy = $h->list; $h->list[0] = $i * 3; $sum += $copy[0];
        $sum += replace($h, $h->list, $i);
        $text = $h->text; $h->text .= 'b'; $sum += strlen($text);
        $n = new Node($i); $n->next = new Node($i + 1); $n = $n->next; $sum += $n->id;
        $h->list[1] = $h->list; $sum += count($h->list[1]);
    }
    echo $sum, ' ', md5($GLOBALS['order']), "\n";
}
$order = '';
main();
