<?php
// Usage: php run.php [--print] PROGRAM...
// Runs each random program in a child process, which is quicker than starting PHP. Prints a line for each: its
// name, a digest of its output, "+" if compiled code ran or else "-", and its status. The output ends with the
// objects and the memory that are left. With --print, the output stands in place of its digest.

require __DIR__ . '/prelude.php';

final class Child
{
    private static int $entries, $bytes;
    private static bool $has_collected = false;

    public static function start(bool $prints): void
    {
        pcntl_alarm(10);
        mt_srand(1);
        gc_disable();
        self::$entries = graft_stats()['entries'];
        ob_start(function ($output) use ($prints) {
            // A collection frees objects in an order of its own, which decides the numbers of later ones.
            if (self::$has_collected) $output = preg_replace('/\)#\d+/', ')', $output);
            return ($prints ? $output : md5($output)) . (graft_stats()['entries'] > self::$entries ? ' +' : ' -');
        });
        self::$bytes = memory_get_usage();
        graft_enable();
    }

    public static function status(): int
    {
        pcntl_wait($status);
        return $status;
    }

    public static function end(string $program): void
    {
        graft_disable();
        self::$has_collected = str_contains(file_get_contents($program), 'collect()');
        Base::$is_collecting = true;
        foreach (array_diff(array_keys($GLOBALS), ['argv', '_SERVER', 'programs', 'program']) as $name) unset($GLOBALS[$name]);
        [Base::$shared, Base::$list] = [[], []];
        echo 'alive: ', collect();
        // PHP takes whole pages for its caches, and inlined functions need none. It counts only on its own heap.
        if (!getenv('MALLOC_PERTURB_')) echo ', bytes: ', (memory_get_usage() - self::$bytes) & 4095;
    }
}

graft_disable();
$programs = array_diff(array_slice($argv, 1), ['--print']);
foreach ($programs as $program) {
    echo basename($program), ' ';
    if (!pcntl_fork()) {
        Child::start($argv[1] === '--print');
        $g = 0;
        require $program;
        Child::end($program);
        // Shutting PHP down takes longer than most programs, and only writing statistics needs it.
        ob_end_flush();
        if (!getenv('GRAFT_STATS')) pcntl_exec('/bin/true');
        exit;
    }
    echo ' ' . Child::status() . "\n";
}
