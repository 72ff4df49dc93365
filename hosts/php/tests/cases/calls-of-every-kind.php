<?php // Inlined, native and generic calls keep their arguments, backtraces and polymorphic receivers.
abstract class Shape { public function sides() { return 0; } abstract function name(); }
final class Tri extends Shape { function sides() { return 3; } function name() { return 't'; } }
final class Dot extends Shape { function name() { return 'd'; } }
final class Box extends Shape { function sides() { return 4; } function name() { return 'b'; } }
function describe(Shape $s) { return $s->name() . $s->sides() . ($s instanceof Dot ? '.' : ''); }
function inner($list, $i) { if ($i % 97 == 96) throw new Exception("at $i"); return count($list); }
function outer($list, $i, $extra = 5) { return inner($list, $i) + $extra; }
function pair($a, $b) { return $a . $b; }
function grow(&$list, ...$more) { $list[] = count($more); }
function main() {
    $shapes = [new Tri, new Dot, new Box];
    $text = ''; $sum = 0; $grown = [];
    $scale = fn($x) => $x * 2;
    for ($i = 0; $i < 400; $i++) {
        $text = crc32($text . describe($shapes[$i * $i % 7 % 3])) & 0xffff;
        try {
            $text = pair("<$text", outer([$i, $text], $i));
        } catch (Exception $e) {
            echo $e->getMessage(), ' line ', $e->getLine();
            foreach ($e->getTrace() as $frame) echo ' ', $frame['function'], ':', $frame['line'];
            echo "\n";
        }
        $sum += $scale($i) + outer(i: 0, list: [1]) + outer(...[[], 1, 2]);
        grow($grown, 1, $i);
    }
    echo "$text $sum ", array_sum($grown), "\n";
}
main();
