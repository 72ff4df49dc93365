<?php
// Autoloaders of every kind are asked in PHP's order, even while they register and unregister each other.
final class Loader
{
    public function __construct(public string $tag) {}
    public function __destruct() { $GLOBALS['log'] .= "~$this->tag"; }
    public function load($class) { asked($this->tag, $class); }
    public function __invoke($class) { asked("$this->tag()", $class); }
    public function __call($name, $arguments) { asked("$this->tag.$name", $arguments[0]); }
    public static function statically($class, $more = PHP_INT_SIZE) { asked(static::class, $class); }
    public static function __callStatic($name, $arguments) { asked("::$name", $arguments[0]); }
}

function named($class) { asked('named', $class); return [new Loader('result')]; }

function any_loader()
{
    static $kept = [];
    $tag = 'l' . mt_rand(0, 5);
    $object = $kept[$tag] ??= new Loader($tag);
    return match (mt_rand(0, 9)) {
        0 => 'named', 1 => [$object, 'load'], 2 => $object, 3 => [$object, 'magic'], 4 => 'Loader::statically',
        5 => 'Loader::magic', 6 => $object->load(...), 7 => [new Loader('own'), 'load'],
        default => function ($class) use ($tag) { static $calls = 0; asked($tag . ++$calls, $class); },
    };
}

function change()
{
    $known = spl_autoload_functions();
    if (count($known) > mt_rand(3, 30)) spl_autoload_unregister(mt_rand(0, 3) ? $known[array_rand($known)] : any_loader());
    else spl_autoload_register(any_loader(), true, !mt_rand(0, 4));
    if (!mt_rand(0, 300)) spl_autoload_unregister('spl_autoload_call');
}

function asked(string $tag, string $class)
{
    $GLOBALS['log'] .= " $tag";
    match (mt_rand(0, 60)) {
        0, 1, 2, 3 => change(),
        4 => class_exists($class, false) || class_alias(Loader::class, $class),
        5 => throw new LogicException(implode(',', array_column(debug_backtrace(), 'function'))),
        6 => mt_rand(0, 2) || class_exists("Inner$class"),
        default => null,
    };
}

mt_srand(1);
for ($n = 1, $digest = $log = ''; $n <= 3000; $n++) {
    change();
    try {
        $log .= $n % 2 ? (int) class_exists("Class$n") : (new ("Class$n")('new'))->tag;
    } catch (Throwable $caught) {
        $log .= $caught->getMessage() . $caught->getLine();
    }
    $digest = md5($digest . $log);
    if ($n > 2996) echo $log, "\n";
    $log = '';
}
echo $digest, "\n";

// PHP calls each of these through a trampoline, which must stay the one that it made on registering.
class Base
{
    function __call($name, $arguments) { echo "Base $name $arguments[0]\n"; }
}
class Derived extends Base
{
    function __call($name, $arguments) { echo "Derived $name $arguments[0]\n"; }
    function register() { @spl_autoload_register(['Base', 'load']); }
}
foreach (spl_autoload_functions() as $listed) spl_autoload_unregister($listed);
(new Derived())->register();
spl_autoload_register([fn($class) => print("closure $class\n"), '__invoke']);
var_dump(class_exists('Absent'), class_exists('AlsoAbsent'));
