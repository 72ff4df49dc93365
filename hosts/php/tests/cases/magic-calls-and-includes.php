<?php
// __call(), __callStatic(), named and unpacked arguments, include and eval, from inside a compiled loop.
final class Proxy
{
    public function __destruct() { $GLOBALS['freed']++; }
    public function __call($name, $arguments)
    {
        if ($name === 'fail') throw new LogicException(implode($arguments));
        return $name . count($arguments);
    }
    public static function __callStatic($name, $arguments) { return strtoupper($name) . implode('+', $arguments); }
}
final class Lazy
{
    public function __call($name, $arguments) { yield from $arguments; }
}
function named($a, $b = 'b', $c = 'c') { return "$a$b$c"; }
function changes(&$list, $more, ...$rest) { $list[] = $more; return count($rest); }

function round_of(int $n): string
{
    $text = "t$n";
    $list = [$n];
    $parts = [(new Proxy)->none(), (new Proxy)->some($text, $list, new Proxy), Proxy::joined($n, $text), (new Proxy)->keyed(key: $n),
        implode(iterator_to_array((new Lazy)->each($text, $n))), named($text, c: $n), named($n, ...[$text]), named(named($n, ...$list), b: $text),
        changes($list, $text, ...$list), count($list)];
    try {
        $parts[] = $n % 40 ? include __DIR__ . '/included/doubles.php' : (new Proxy)->fail($text);
        $parts[] = $n % 500 ? $made : eval('$text .= "!"; return $made;');
    } catch (LogicException $caught) {
        $parts[] = $caught->getMessage() . $caught->getLine() . $caught->getTrace()[0]['function'];
    }
    return implode(',', $parts) . " $n $text";
}

for ($n = 1, $freed = 0, $digest = ''; $n <= 3000; $n++) {
    $digest = md5($digest . $line = round_of($n) . " $freed");
    if (in_array($n, [2500, 2920, 2926, 2999])) echo $line, "\n";
}
echo $digest, "\n";
