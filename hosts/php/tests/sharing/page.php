<?php
// Runs the functions of the file that the query names, and tells of the worker and its pool.
require $_GET['file'];
if (isset($_GET['fiber'])) (new Fiber(fn() => 0))->start();
$before = graft_stats();
$answer = answer();
$after = graft_stats();
preg_match_all('/^\S+ (\S+) \S+ \S+ (\d+) .*graft-pool/m', file_get_contents('/proc/self/maps'), $mappings);
echo json_encode(['answer' => $answer, 'pid' => getmypid(), 'pool' => graft_status()['pool'],
    'entered' => $after['entries'] - $before['entries'], 'compiled' => $after['regions'],
    'compiled_now' => $after['regions'] - $before['regions'],
    'rights' => $mappings[1], 'files' => array_values(array_unique($mappings[2]))]);
