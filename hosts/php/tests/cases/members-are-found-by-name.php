<?php
// Properties and methods whose names are values, properties that are added, and clones.
class Shape
{
    const SIDES = LATE_SIDES;
    public $name = 'shape', $sides = self::SIDES, $tags = [];
    public int $area = 0;
    protected $colour = 'red';
    private $secret = 'shape';

    public function getName() { return $this->name; }
    private function hidden() { return 'shape'; }
    public function own(string $member, string $method) { return [$this->$member ?? 'none', $this->$method()]; }
}

#[AllowDynamicProperties]
class Square extends Shape
{
    public $secret = 'square';

    public function hidden() { return 'square'; }
}

class Watched extends Shape
{
    public function __isset($name) { return true; }
    public function __get($name) { return "got $name"; }
    public function __call($name, $arguments) { return "called $name"; }
    public function __clone() { $this->name = 'copy'; }
}

function attempt(callable $action)
{
    try {
        return $action();
    } catch (Error $error) {
        return $error->getMessage();
    }
}

function round_of(int $n): array
{
    $shape = [new Shape(), new Square(), new Watched()][$n < 1000 ? $n % 2 : $n % 3];
    $member = ['name', 'area', 'colour', 'secret', "extra$n", '7'][$n % 7 % 6];
    $method = ['getName', 'GETNAME', 'hidden', 'get' . ucfirst($member)][$n % 5 % 4];
    $seen = [isset($shape->$member), empty($shape->$member), $shape->$member ?? null];
    $seen[] = attempt(fn() => @$shape->$member = $n % 11 ? "$n" : [$n]);
    $seen[] = attempt(fn() => $shape->$method());
    $seen[] = attempt(fn() => $shape->own($member, $method));
    if ($n % 13 == 0) $shape->name = &$seen[0];
    $copy = clone $shape;
    $copy->name = $copy->tags[] = $n;
    $bare = new stdClass();
    $bare->first = $n;
    $listed = (array) $bare;
    $bare->$member = $bare->first = 'again';
    return [$seen, (array) $shape, (array) $copy, $listed, $bare];
}

define('LATE_SIDES', 4);
for ($n = 1, $digest = ''; $n <= 3000; $n++) {
    $digest = md5($digest . $line = json_encode(round_of($n)));
    if ($n > 2997) echo $line, "\n";
}
echo $digest, "\n";
