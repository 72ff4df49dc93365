<?php
// @ hides warnings, shows in error_reporting(), and ends in the right level however its expression does.
function level_inside() { return error_reporting(); }
function changes(int $level) { error_reporting($level); return 1; }
function throws(int $n) { return $n % 100 == 99 ? throw new LogicException() : $n; }
function lookup(array $table, $key) { return @$table[$key]; }

set_error_handler(function () { $GLOBALS['seen'][error_reporting()] ??= 0; $GLOBALS['seen'][error_reporting()]++; });

function main()
{
    for ($n = 0, $digest = ''; $n < 6000; $n++) {
        if ($n % 1000 == 500) ini_restore('error_reporting');
        error_reporting($n % 7 ? E_WARNING | E_NOTICE | E_ERROR : ($n % 2 ? -1 : E_ERROR));
        $levels = [lookup([1, 2], $n % 200 ? 1 : 5), error_reporting(), @level_inside(), @(@level_inside() + level_inside())];
        try {
            $levels[] = @throws($n);
        } catch (LogicException) {
            $levels[] = error_reporting();
        }
        $levels[] = @changes($n % 3 ? E_NOTICE : E_PARSE) + error_reporting();
        $digest = md5($digest . $line = implode(' ', $levels));
        if ($n >= 5997) echo $line, "\n";
    }
    echo $digest, ' ', json_encode($GLOBALS['seen']), "\n";
}
main();
