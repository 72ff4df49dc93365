<?php
// Just enough of a FastCGI client for GET requests to a pool on a Unix socket.

function fastcgi_record(int $type, string $body): string
{
    return pack('CCnnxx', 1, $type, 1, strlen($body)) . $body;
}

/** Returns the connection, for fastcgi_receive(). */
function fastcgi_send(string $socket, array $parameters)
{
    $packed = '';
    foreach ($parameters + ['REQUEST_METHOD' => 'GET'] as $name => $value) {
        $packed .= pack('NN', strlen($name) | 1 << 31, strlen($value) | 1 << 31) . $name . $value;
    }
    $connection = stream_socket_client("unix://$socket");
    stream_set_timeout($connection, 300);
    fwrite($connection, fastcgi_record(1, pack('nx6', 1)) . fastcgi_record(4, $packed) . fastcgi_record(4, '') . fastcgi_record(5, ''));
    return $connection;
}

/** Returns the body of the response, which is empty if the worker died. */
function fastcgi_receive($connection): string
{
    $bytes = stream_get_contents($connection);
    fclose($connection);
    for ($output = '', $at = 0; $at < strlen($bytes); $at += 8 + $header['length'] + $header['padding']) {
        $header = unpack('x/Ctype/x2/nlength/Cpadding', $bytes, $at);
        $output .= $header['type'] === 6 ? substr($bytes, $at + 8, $header['length']) : '';
    }
    return explode("\r\n\r\n", $output, 2)[1] ?? '';
}
