<?php
// static:: finds the called class's own property or the inherited one, with the declared type.
abstract class Model
{
    protected static int $count = 0;
    protected static array $cache = [];
    public static $note;
    protected static int $late;
    private static $secret = 'model';

    public static function touch($by)
    {
        static::$count += $by;
        static::$cache[$by] ??= static::class;
        static::$note = static::$count++;
        return [static::$count, count(static::$cache), isset(static::$late), static::$note];
    }
    public function set($value) { static::$late = $value; return static::$late; }
    public static function secret() { return static::$secret; }
}
class User extends Model { protected static int $count = 100; }
class Post extends Model { protected static array $cache = ['a' => 1]; public static $secret = 'post'; }
class Page extends Post { protected static int $late = 5; }
class Tag extends Model { private static $secret = 'tag'; }

function main()
{
    $classes = [User::class, Post::class, Page::class, Tag::class];
    for ($n = 0, $digest = ''; $n < 8000; $n++) {
        if ($n == 5000) {
            eval('class Later extends Model { protected static int $count = PHP_INT_MAX - 50; }');
            $classes[] = 'Later';
            $alias = &Model::$note;
        }
        $class = $classes[$n % count($classes)];
        $results = [];
        try {
            $results[] = $class::touch($n % 3);
            if ($n > 3000) $results[] = (new $class)->set($n % 500 ? ($n % 50 ? $n : "$n") : 'text');
            $results[] = $class::secret();
        } catch (Error $error) {
            $results[] = get_class($error) . $error->getLine();
        }
        $digest = md5($digest . $line = json_encode([$results, $alias ?? null]));
        if ($n >= 7995) echo $line, "\n";
    }
    echo $digest, "\n";
}
main();
