<?php
ini_set('memory_limit', '16M');
ini_set('display_errors', '0');
register_shutdown_function(function () {
    $error = error_get_last();
    echo substr($error['message'], 0, 46), ' in ', basename($error['file']), ':', $error['line'], "\n";
});

function add_pair(array &$pairs, int $i): void
{
    $pairs[] = [$i, $i];
}
