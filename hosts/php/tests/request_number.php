<?php
// Counts the requests of one `php-cgi -T`, from 0, in the file that $REQUEST_COUNTER names. The process is told
// apart by its id, so the file needs no clearing.
[$process, $number] = explode(' ', @file_get_contents(getenv('REQUEST_COUNTER')) ?: '0 0');
define('REQUEST', (int) $process === getmypid() ? $number + 1 : 0);
file_put_contents(getenv('REQUEST_COUNTER'), getmypid() . ' ' . REQUEST);
unset($process, $number);
