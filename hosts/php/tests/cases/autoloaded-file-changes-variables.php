<?php
// spl_autoload() runs a file in the scope of the function that needs the class.
set_include_path(__DIR__ . '/autoloaded');
spl_autoload_register();

class Present { const NAME = 'present'; }

function by_call(string $class, int $i) { $x = $GLOBALS['numbers'][$i]; class_exists($class); return $x; }
function by_new(string $class, int $i) { $x = $GLOBALS['numbers'][$i]; new $class(); return $x; }
function by_constant(string $class, int $i) { $x = $GLOBALS['numbers'][$i]; $name = $class::NAME; return "$name $x"; }
function only_read(string $class, int $i) { $x = $i; if ($i % 2) $i++; class_exists($class); return $class::NAME; }
function pair($first, $second) { return [$first, $second]; }
function while_lent(string $class, int $i) { $x = "text $i"; return implode(' ', pair($x, class_exists($class))) . " $x"; }

function in_loop(array $classes)
{
    foreach ($classes as $i => $class) {
        $x = $GLOBALS['numbers'][$i];
        class_exists($class);
        $last = $x;
    }
    return $last;
}

// Opcache must not know the type of $x, since it assumes that nothing else changes it.
$numbers = range(1, 301);
$classes = fn(string $last) => [...array_fill(0, 300, 'Present'), $last];
echo in_loop($classes('First')), "\n";
foreach ($classes('Second') as $i => $class) $result = by_call($class, $i);
echo $result, "\n";
foreach ($classes('Third') as $i => $class) $result = by_new($class, $i);
echo $result, "\n";
foreach ($classes('Fourth') as $i => $class) $result = by_constant($class, $i);
echo $result, "\n";
foreach ($classes('Fifth') as $i => $class) $result = while_lent($class, $i);
echo $result, "\n";
foreach ($classes('Sixth') as $i => $class) $result = only_read($class, $i);
echo $result, "\n";
