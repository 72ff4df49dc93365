<?php
// Usage: php run.php [--print] [--collect] PROGRAM...
// Runs each random program in a child process, which is quicker than starting PHP. Prints a line for each: its
// name, a digest of its output, "+" if compiled code ran or else "-", and its status. The output ends with the
// objects and the memory that are left. With --print, the output stands in place of its digest.
// With --collect the cycle collector runs by itself, destructors are silent, and before the status come the
// peak of memory in KB and the most objects that awaited their destructors.

require __DIR__ . '/prelude.php';

final class Child
{
    private static int $entries, $bytes;
    private static bool $collects;

    public static function start(string $program, bool $prints, bool $collects): void
    {
        pcntl_alarm(10);
        mt_srand(1);
        self::$collects = Base::$is_collecting = $collects;
        if (!$collects) gc_disable();
        self::$entries = graft_stats()['entries'];
        // A collection frees objects in an order of its own, which decides the numbers of later ones.
        $hides_numbers = $collects || str_contains(file_get_contents($program), 'collect()');
        $digest = hash_init('md5');
        ob_start(function ($output, $phase) use ($prints, $hides_numbers, $digest) {
            if ($hides_numbers) $output = preg_replace('/\)#\d+/', ')', $output);
            hash_update($digest, $output);
            if (!($phase & PHP_OUTPUT_HANDLER_FINAL)) return $prints ? $output : '';
            return ($prints ? $output : hash_final($digest)) . (graft_stats()['entries'] > self::$entries ? ' +' : ' -');
        }, $collects ? 4096 : 0);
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
        Base::$is_collecting = true;
        foreach (array_diff(array_keys($GLOBALS), ['argv', '_SERVER', 'programs', 'program']) as $name) unset($GLOBALS[$name]);
        [Base::$shared, Base::$list, Pool::$objects, Pool::$kept] = [[], [], [], []];
        echo 'alive: ', collect();
        // PHP takes whole pages for its caches, and inlined functions need none. It counts only on its own heap.
        if (!getenv('MALLOC_PERTURB_') && !self::$collects) echo ', bytes: ', (memory_get_usage() - self::$bytes) & 4095;
        // Shutting PHP down takes longer than most programs, and only writing statistics needs it.
        ob_end_flush();
        if (self::$collects) echo ' ', memory_get_peak_usage() >> 10, ' ', Base::$most_alive;
        if (!getenv('GRAFT_STATS')) pcntl_exec('/bin/true');
        exit;
    }
}

graft_disable();
$programs = array_diff(array_slice($argv, 1), ['--print', '--collect']);
foreach ($programs as $program) {
    echo basename($program), ' ';
    if (!pcntl_fork()) {
        Child::start($program, in_array('--print', $argv), in_array('--collect', $argv));
        $g = 0;
        require $program;
        Child::end();
    }
    echo ' ' . Child::status() . "\n";
}
