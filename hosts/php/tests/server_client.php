<?php
// Usage: php server_client.php FASTCGI_SOCKET|HTTP_PORT APP_FOLDER
// Sends 2,000 requests for fpm_app/, editing a file after 700 and resetting opcache after 1,200.
// Prints what is wrong, if anything, and exits with 1.
[, $socket, $app] = $argv;
require __DIR__ . '/fastcgi.php';
require "$app/shapes.php";
require "$app/work.php";

function send(string $query)
{
    global $socket, $app;
    if (!is_numeric($socket)) {
        return fastcgi_send($socket, ['SCRIPT_FILENAME' => "$app/index.php", 'QUERY_STRING' => $query]);
    }
    $connection = stream_socket_client("tcp://127.0.0.1:$socket");
    fwrite($connection, "GET /index.php?$query HTTP/1.0\r\n\r\n");
    return $connection;
}

function receive($connection): array
{
    global $socket;
    if (is_numeric($socket)) {
        $body = explode("\r\n\r\n", stream_get_contents($connection), 2)[1] ?? '';
        fclose($connection);
    } else {
        $body = fastcgi_receive($connection);
    }
    return json_decode($body, true) ?? fail("a broken answer: $body");
}

function fail(string $why): never
{
    echo "$why\n";
    exit(1);
}

const AT_ONCE = 4;
$factor = 3;
$history = [];
for ($sent = 0; $sent < 2000; $sent += AT_ONCE) {
    if ($sent === 700) {
        $factor = 5;
        file_put_contents("$app/factor.php", str_replace('3', '5', file_get_contents("$app/factor.php")));
        touch("$app/factor.php", time() + 10);
        // One request goes alone: while a worker discards the old script, opcache lets another take it for current.
        if (receive(send('n=2'))['total'] !== $factor * total(2)) {
            fail('the first request after the edit gave an old answer');
        }
    } elseif ($sent === 1200) {
        receive(send('reset=1'));
    }
    $connections = array_map(fn($n) => send("n=$n"), array_combine($numbers = range($sent, $sent + AT_ONCE - 1), $numbers));
    foreach ($connections as $n => $connection) {
        $answer = receive($connection);
        if ($answer['total'] !== $factor * total($n) + $n % 2) {
            fail("request $n gave {$answer['total']}");
        }
        $history[$answer['pid']][$n] = $answer;
    }
}

if (count($history) !== 3 || end($history[$answer['pid']])['restarts'] !== 1) {
    fail(count($history) . ' workers answered, not 3, or opcache did not restart once');
}
foreach ($history as $answers) {
    $late = array_values(array_filter($answers, fn($n) => $n >= 1700, ARRAY_FILTER_USE_KEY));
    [$first, $last] = [$late[0], end($late)];
    if ($last['entries'] - $first['entries'] < count($late) - 1) {
        fail('a worker no longer enters compiled code');
    }
    if ($last['regions'] - $first['regions'] > count($late) / 4) {
        fail('regions do not outlive requests');
    }
    if ($last['kilobytes'] - $first['kilobytes'] > 512) {
        fail("a worker grew from {$first['kilobytes']} to {$last['kilobytes']} KB");
    }
}
