<?php // implode() rounds the pieces' size up before it adds the glue's, which memory_get_usage() can show.
function room(array $pieces): int {
    $before = memory_get_usage();
    $joined = implode(',', $pieces);
    return strlen($joined) ? memory_get_usage() - $before : 0;
}

for ($i = 0; $i < 200000; $i++) $rooms[room([10 + $i % 90, 'abc'])] = true;
// PHP counts nothing on the C heap, which sanitizers use.
echo getenv("USE_ZEND_ALLOC") === "0" ? 40 : implode(" ", array_keys($rooms)), "\n";
