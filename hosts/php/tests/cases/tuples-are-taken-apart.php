<?php
// Swaps and returns of several values, whose arrays are never made until a type changes, a destructor runs or one is kept.
class Noisy
{
    public static string $log = '';
    function __construct(public $name) {}
    function __destruct() { self::$log .= "~$this->name"; }
}

function divide(int $n, int $by): array { return [intdiv($n, $by), $n % $by]; }
function wrap($first, $second) { return [$first, $second, 0]; }
function forward($first) { return wrap($first, 0.5); }
function nested($n) { return [[$n, $n + 1], [$n => 2]]; }
function sample(int $n) { return match ($n < 2000 ? 0 : $n % 6) { 0 => $n, 1 => $n / 7, 2 => "s$n", 3 => [$n], 4 => null, 5 => new Noisy($n) }; }

function shuffled(array $list): array
{
    for ($i = 0; $i < 5000; $i++) {
        $j = $i * 7 % 5;
        if ($i >= 4000) $list[$j] = sample($i);
        [$list[$i % 5], $list[$j]] = [$list[$j], $list[$i % 5]];
    }
    return $list;
}

function numbers(): array
{
    for ($i = $sum = $low = 0, $high = 1; $i < 5000; $i++) {
        [$quotient, $rest] = divide($i, 7);
        [$low, $high] = [$high, $i < 4000 ? ($low + $high) % 1000 : $low + $high];
        [[$first, $second], $inner] = nested($i);
        $sum += $quotient * $rest + $first * $second + $inner[$i];
    }
    return [$sum, $low, $high];
}

function mixed(): string
{
    for ($i = 0, $digest = ''; $i < 4000; $i++) {
        [$first, , $zero] = wrap(sample($i), sample($i + 1));
        [1 => $half] = forward(sample($i));
        $kept = [$left, $right] = [$i, $first];
        $kept[] = $zero;
        [$beyond, $missing] = $i % 1000 ? [1, $i] : [$i];
        $digest = md5($digest . json_encode([$first, $half, $kept, $left, $right, $beyond, $missing, Noisy::$log]));
        Noisy::$log = '';
    }
    return $digest;
}

function interrupted(): int
{
    for ($i = $sum = 0; $i < 4000; $i++) {
        try {
            [$sum, $name, $share] = [$sum + 1, new Noisy(''), intdiv(12, 3500 - $i)];
            [$count, $typed->name] = [$i, $name];
        } catch (Error $caught) {
            $sum += strlen(Noisy::$log) + $caught->getLine();
        }
        $typed = $i % 1500 ? new stdClass : null;
        Noisy::$log = '';
    }
    return $sum;
}

set_error_handler(function ($level, $message) { Noisy::$log .= $message; });
echo json_encode([shuffled([0, 1, 2, 3, 4]), md5(Noisy::$log), numbers(), mixed(), interrupted()]), "\n";
$before = memory_get_usage();
mixed();
echo memory_get_usage() - $before < 1000 ? "nothing leaks\n" : "something leaks\n";
