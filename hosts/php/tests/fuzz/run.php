<?php
// Usage: php run.php [--print] [--long] PROGRAM...
// Runs each random program in a child process, which is quicker than starting PHP. Prints a line for each: its
// name, a digest of its output, "+" if compiled code ran or else "-", and its status. The output ends with the
// objects and the memory that are left. With --print, the output stands in place of its digest.
// With --long, the peak of memory in KB comes before the status, in place of the memory that is left.

require __DIR__ . '/prelude.php';

final class Child
{
    private static int $entries, $bytes;
    private static bool $is_long;

    public static function start(string $program, bool $prints, bool $is_long): void
    {
        pcntl_alarm(10);
        mt_srand(1);
        self::$is_long = $is_long;
        self::$entries = graft_stats()['entries'];
        $digest = hash_init('md5');
        ob_start(function ($output, $phase) use ($prints, $digest) {
            hash_update($digest, $output);
            if (!($phase & PHP_OUTPUT_HANDLER_FINAL)) return $prints ? $output : '';
            return ($prints ? $output : hash_final($digest)) . (graft_stats()['entries'] > self::$entries ? ' +' : ' -');
        }, $is_long ? 4096 : 0);
        self::$bytes = memory_get_usage();
        memory_reset_peak_usage();
        graft_enable();
    }

    public static function status(): int
    {
        pcntl_wait($status);
        return $status;
    }

    public static function end(): void
    {
        graft_disable();
        Base::$meddled = null;
        foreach (array_diff(array_keys($GLOBALS), ['argv', '_SERVER', 'programs', 'program']) as $name) unset($GLOBALS[$name]);
        [Base::$shared, Base::$list, Pool::$objects, Pool::$kept] = [[], [], [], []];
        echo roots(), 'runs: ', gc_status()['runs'], ', alive: ', collect();
        // PHP takes whole pages for its caches, and inlined functions need none. It counts only on its own heap.
        if (!getenv('MALLOC_PERTURB_') && !self::$is_long) echo ', bytes: ', (memory_get_usage() - self::$bytes) & 4095;
        // Shutting PHP down takes longer than most programs, and only writing statistics needs it.
        ob_end_flush();
        if (self::$is_long) echo ' ', memory_get_peak_usage() >> 10;
        if (!getenv('GRAFT_STATS')) pcntl_exec('/bin/true');
        ob_start(fn() => '');
        exit;
    }
}

graft_disable();
$programs = array_diff(array_slice($argv, 1), ['--print', '--long']);
foreach ($programs as $program) {
    echo basename($program), ' ';
    if (!pcntl_fork()) {
        Child::start($program, in_array('--print', $argv), in_array('--long', $argv));
        $g = 0;
        require $program;
        Child::end();
    }
    echo ' ' . Child::status() . "\n";
}
