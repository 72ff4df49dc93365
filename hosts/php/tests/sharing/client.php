<?php
// Usage: php client.php FOLDER SCENARIO
// The folder has page.php and the pools' sockets. Prints what is wrong, if anything, and exits with 1.
require __DIR__ . '/../fastcgi.php';
[, $folder, $scenario] = $argv;

function demand(bool $holds, string $what): void
{
    if ($holds) return;
    echo "it is not so that $what\n";
    exit(1);
}

/** Writes a program of so many functions, each with a call inside a call. Returns its file and its answer. */
function program(string $name, int $functions): array
{
    global $folder;
    $text = "<?php function twice(\$n) { return strlen(str_pad('', 2 * \$n)); }\nfunction add(\$a, \$b) { return \$a + \$b; }\n";
    for ($i = 0; $i < $functions; $i++) {
        $text .= "function f$i() { for (\$n = \$sum = 0; \$n < 100; \$n++) \$sum = add(\$sum, twice($i)); return \$sum; }\n";
    }
    $text .= "function answer() { for (\$i = \$sum = 0; \$i < $functions; \$i++) \$sum += \"f\$i\"(); return \$sum; }\n";
    file_put_contents("$folder/$name.php", $text);
    return ["$folder/$name.php", 100 * $functions * ($functions - 1)];
}

function send(array $program, string $socket = 'socket', string $more = '')
{
    global $folder;
    return fastcgi_send("$folder/$socket", ['SCRIPT_FILENAME' => "$folder/page.php", 'QUERY_STRING' => 'file=' . urlencode($program[0]) . $more]);
}

function ask(array $program, string $socket = 'socket', string $more = ''): array
{
    $body = fastcgi_receive(send($program, $socket, $more));
    $reply = json_decode($body, true);
    demand(($reply['answer'] ?? null) === $program[1], "the answer is right: $body");
    return $reply;
}

function warm(array $program, string $socket = 'socket'): array
{
    for ($i = 0; $i < 200; $i++) $reply = ask($program, $socket);
    return $reply;
}

/** Each worker lives for one request. */
function new_worker_starts_warm(): void
{
    $reply = warm(program('small', 5));
    demand($reply['entered'] > 0 && $reply['compiled'] === 0, 'a new worker runs code that it has not compiled');
    demand($reply['pool']['workers_started'] === 200 && $reply['pool']['requests'] === 200 && $reply['pool']['regions'] > 0, 'the figures cover all workers');
    sort($reply['rights']);
    demand($reply['rights'] === ['r-xs', 'rw-s'], 'code is not writable, and data is not executable');
}

function worker_compiles_between_requests(): void
{
    $program = program('small', 5);
    for ($i = $compiled_now = 0; $i < 100; $i++) {
        $compiled_now += ($reply = ask($program))['compiled_now'];
        usleep(5000);
    }
    demand($compiled_now === 0 && $reply['compiled'] > 0 && $reply['entered'] > 0, 'code is made, but never within a request');
}

/** Some requests are always waiting. */
function busy_worker_compiles_too(): void
{
    $program = program('small', 5);
    $waiting = array_map(fn() => send($program), range(1, 30));
    for ($i = 0; $i < 200; $i++) {
        $reply = json_decode(fastcgi_receive(array_shift($waiting)), true);
        $waiting[] = send($program);
    }
    array_map('fastcgi_receive', $waiting);
    demand($reply['answer'] === $program[1] && $reply['entered'] > 0, 'compiled code runs');
}

function long_request_compiles_for_itself(): void
{
    global $folder;
    file_put_contents("$folder/long.php", '<?php function answer() { for ($n = $i = 0; $i < 200000000; $i++) $n ^= $i; return $n; }');
    $reply = ask(["$folder/long.php", 0]);
    demand($reply['compiled_now'] > 0 && $reply['entered'] > 0, 'its loop is compiled as it runs');
}

function fiber_ends_assumption_for_all(): void
{
    $regions = warm($program = program('small', 5))['pool']['regions'];
    demand(warm($program)['pool']['regions'] === $regions, 'compiling has come to an end');
    ask($program, more: '&fiber=1');
    $reply = warm($program);
    demand($reply['pool']['regions'] > $regions && $reply['entered'] > 0, 'other workers compile the code again');
}

/** A second pool listens on the socket "other". */
function pools_are_apart(): void
{
    $first = warm($program = program('small', 5));
    $other = ask($program, 'other');
    demand($other['pool']['shared'] && $other['pool']['requests'] === 1, 'the other pool starts cold');
    demand(count($first['files']) === 1 && count($other['files']) === 1 && $first['files'] !== $other['files'], 'each maps only its own file');
    $descriptors = array_map(fn($link) => @readlink($link), glob("/proc/{$first['pid']}/fd/*"));
    demand(count(preg_grep('/graft-pool/', $descriptors)) === 1, 'a worker holds no other file');
    demand(warm($program, 'other')['entered'] > 0, 'the other pool compiles for itself');
}

/** With GRAFT_HOT a worker holds the pool's lock for most of the time, so most deaths come under it. */
function killed_workers_harm_no_other(): void
{
    mt_srand(1);
    $idle = program('idle', 1);
    for ($round = 0; $round < 15; $round++) {
        $program = program("round$round", 150);
        for ($kill = 0; $kill < 6; $kill++) {
            $victim = ask($idle)['pid'];
            $connection = send($program);
            usleep(mt_rand(3000, 25000));
            exec("kill -KILL $victim");
            fastcgi_receive($connection);
        }
        for ($i = 0; $i < 4; $i++) $reply = ask($program);
        demand($reply['entered'] > 0, 'compiled code runs');
    }
    $fresh = ask(program('last', 20));
    demand($fresh['pool']['regions'] >= $reply['pool']['regions'] + 20, 'the pool still compiles');
    demand($fresh['pool']['restarts'] === 0 && $fresh['pool']['workers_started'] > 90, 'it has outlived its workers');
}

function full_pool_keeps_serving(): void
{
    for ($round = 0; $round < 10; $round++) $reply = ask(program("round$round", 300));
    demand($reply['pool']['full'], 'the pool is full');
    demand(ask(program('round0', 300))['entered'] > 0, 'its code still runs');
}

$scenario();
