<?php
// Usage: php fpm_status.php SOCKET EXPECTED
// Fails unless the fifth request for fpm_app/status.php gives that text.
require __DIR__ . '/fastcgi.php';

for ($i = 0; $i < 5; $i++) $answer = fastcgi_receive(fastcgi_send($argv[1], ['SCRIPT_FILENAME' => __DIR__ . '/fpm_app/status.php']));
echo "$answer\n";
exit($answer === $argv[2] ? 0 : 1);
