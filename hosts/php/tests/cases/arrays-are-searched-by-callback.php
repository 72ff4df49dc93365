<?php
// array_find() and its kin are new in 8.4. The loops here stand in for them before that.
if (PHP_VERSION_ID < 80400) {
    function array_find_key($array, $test) { foreach ($array as $key => $value) if ($test($value, $key)) return $key; }
    function array_find($array, $test) { return $array[array_find_key($array, $test) ?? 'none'] ?? null; }
    function array_any($array, $test) { return array_find_key($array, $test) !== null; }
    function array_all($array, $test) { return !array_any($array, fn($value, $key) => !$test($value, $key)); }
}

class Verdict
{
    public static int $freed = 0;
    public function __destruct() { self::$freed++; }
    public function isOdd($value) { return is_int($value) && $value % 2; }
}

for ($n = 0, $digest = ''; $n < 3000; $n++) {
    $shared = $n;
    $array = [$n % 7, "key$n" => "text$n", 9 => &$shared, 'list' => [$n]];
    $tests = [
        fn($value) => $value === 3,
        fn($value, $key) => is_string($key) && $n % 2,
        fn($value, $key) => $key === 'list' ? new Verdict() : '0',
        function ($value, $key) use (&$shared) { return $key === 9 && ++$shared; },
        fn($value) => $n % 50 == 49 && is_array($value) ? throw new LogicException("at $n") : count(func_get_args()) == 2,
        [new Verdict(), 'isOdd'],
    ];
    $results = [];
    foreach ($tests as $test) {
        try {
            array_push($results, array_find($array, $test), array_find_key($array, $test), array_any($array, $test),
                array_all($array, $test), array_all([], $test));
        } catch (LogicException $error) {
            $results[] = $error->getMessage();
        }
    }
    $digest = md5($digest . $line = json_encode([$results, Verdict::$freed]));
    if ($n >= 2998) echo $line, "\n";
}
echo $digest, "\n";
