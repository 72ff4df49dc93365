<?php
// Usage: php generate_requests.php FIRST_SEED COUNT FOLDER
// Writes programs whose requests share their hot code, while each gives other meanings to the names in it: one of
// several declarations, an alias, or none, from the start or only once the code is hot. FOLDER/index.php serves
// all the requests in turn. Prints how many there are.

const REQUESTS = 12;

final class RandomRequests
{
    /** By name, the statements of which a request runs at most one. */
    private array $meanings = [];
    private int $files = 0;

    public function __construct(private string $folder) {}

    private function one(array $choices)
    {
        return $choices[array_rand($choices)];
    }

    private function fill(string $pattern): string
    {
        return preg_replace_callback('/\{([a-zA-Z]+)\}/', fn($m) => $this->fill($this->{$m[1]}()), $pattern);
    }

    private function I(): string { return $this->one(['I', 'J']); }
    private function C(): string { return $this->one(['A', 'B']); }
    private function fixed(): string { return $this->one(['Root', 'Leaf', 'Lone']); }
    private function type(): string { return $this->one(['{I}', '{C}', '{C}', '{fixed}']); }
    private function f(): string { return $this->one(['f', 'g']); }
    private function K(): string { return $this->one(['K', 'L']); }
    private function literal(): string { return $this->one(['1', '2', '3', '1 / 3', '"s"', '[4]', 'null']); }
    private function initial(): string { return $this->one(['{literal}', '{literal}', '{literal}', '{K}']); }

    private function members(): string
    {
        $members = ['public $p = {initial};', 'public $q = {initial};', 'const V = {initial};', 'public static $s = {initial};',
            'function m() { return {literal}; }', 'static function t() { return [static::V, {literal}]; }', 'use T;'];
        shuffle($members);
        return implode(' ', array_slice($members, 0, mt_rand(3, 7)));
    }

    private function expression(): string
    {
        return $this->one(['$o instanceof {type}', '$o instanceof {type}', '$o instanceof {I}', 'takes_{I}($o)', 'takes_{C}($o)',
            'gives_{C}($o)::class', '($box->{C} = $o)::class', '{f}()', '\{f}()', '{K}', '\{K}', 'defined("{K}")', 'function_exists("{f}")',
            '{C}::V', '{C}::$s', '{C}::$s = $i', '{C}::t()', '(new {C}())->p', '(new {C}())->m()', '$o->p', '$o->q', '$o->m()', '$o->u()',
            '$o::V', '$o::t()', 'isset({C}::$s)', 'isset($o->q)', '"" . $i / 7', 'fallback()', '(fn() => {expression})()',
            '({expression}) ?? 0', '({expression}) ? ({expression}) : 0']);
    }

    /** A statement that declares what the source does: from a file of its own, which opcache shares, or not. */
    private function declaring(string $source): string
    {
        $source = $this->fill($source);
        if (!mt_rand(0, 5)) return 'eval(' . var_export($source, true) . ');';
        file_put_contents("$this->folder/" . ++$this->files . '.php', "<?php $source\n");
        return "require __DIR__ . '/$this->files.php';";
    }

    private function give_meanings(): void
    {
        foreach (['I', 'J'] as $name) {
            $this->meanings[$name] = [$this->declaring("interface $name {}"), $this->declaring("interface $name extends Marked {}"),
                "class_alias('Marked', '$name');", $this->fill("class_alias('{fixed}', '$name');")];
        }
        foreach (['A', 'B'] as $name) {
            $this->meanings[$name] = [$this->declaring("class $name { {members} }"), $this->fill("class_alias('{fixed}', '$name');"),
                $this->declaring("class $name extends {fixed} { {members} }"),
                "if (!class_exists('I') && !class_exists('J')) " . $this->declaring("class $name implements {I} { {members} }")];
        }
        foreach (['f', 'g'] as $name) {
            foreach (['' => '', 'App\\' => 'namespace App; '] as $prefix => $header) {
                $this->meanings[$prefix . $name] = [$this->declaring("{$header}function $name() { return {initial}; }"),
                    $this->declaring("{$header}if (true) { function $name() { return {literal}; } }")];
            }
        }
        foreach (['K', 'L', 'App\K'] as $name) {
            $this->meanings[$name] = array_map(fn() => $this->fill("define('$name', {literal});"), [1, 2]);
        }
        $this->meanings['precision'] = ["ini_set('precision', 3);", "ini_set('precision', 17);"];
    }

    private function shared(): string
    {
        $text = 'namespace { interface Marked {} trait T { function u() { return [{K}, $this instanceof {type}]; } }
            class Root { {members} } class Leaf extends Root implements Marked { {members} } class Lone { {members} }
            class Box { public A $A; public B $B; }
            function takes_I(I $o) { return 1; } function takes_J(?J $o) { return 2; } function takes_A(A|J $o) { return 3; }
            function takes_B(B $o) { return 4; } function gives_A($o): A { return $o; } function gives_B($o): B { return $o; }
            function fallback($value = {K}) { return $value; } }
            namespace App { use A, B, I, J, Root, Leaf, Lone;' . "\n";
        for ($calls = '', $n = 0; $n < 8; $n++) {
            $text .= "function e$n(\$o, \$box, \$i) { return {expression}; }\n";
            $calls .= "try { \$log[] = {$this->one(["e$n(\$o, \$box, \$i)", '{expression}'])}; } catch (\Error \$e) { \$log[] = \$e->getMessage(); }\n";
        }
        return $this->fill($text . 'function work($objects, $rounds) { $box = new \Box(); $log = [];
            for ($i = 0; $i < $rounds; $i++) { $o = $objects[$i % count($objects)];' . "\n$calls" . '} return $log; } }');
    }

    private function request(): string
    {
        $stages = ['', '', ''];
        foreach ($this->meanings as $name => $choices) {
            $stage = $this->one(str_starts_with($name, 'App') ? [0, 1, 1, 2, 2, 2] : [0, 0, 0, 0, 1, 2]);
            $stages[$stage] .= "try { {$this->one($choices)} } catch (Error \$e) { \$log[] = \$e->getMessage(); }\n";
        }
        $run = fn() => $this->fill('$log[] = App\work(objects_of([' . $this->one(['"{type}"', '"{type}"', '"{C}", "{fixed}"']) . ']), 300);') . "\n";
        return $stages[0] . $run() . $stages[1] . $run();
    }

    public function write(): void
    {
        mkdir($this->folder);
        $this->give_meanings();
        file_put_contents("$this->folder/shared.php", "<?php {$this->shared()}\n");
        for ($n = 0; $n < REQUESTS; $n++) {
            file_put_contents("$this->folder/request-$n.php", "<?php require __DIR__ . '/shared.php';\n{$this->request()}");
        }
    }
}

[, $first, $count, $folder] = $argv;
for ($seed = (int) $first; $seed < $first + $count; $seed++) {
    mt_srand($seed);
    (new RandomRequests("$folder/$seed"))->write();
}
$counter = var_export(dirname(__DIR__) . '/request_number.php', true);
$requests = REQUESTS;
file_put_contents("$folder/index.php", <<<PHP
    <?php
    require $counter;
    function objects_of(\$names) {
        foreach (\$names as \$name) try { \$objects[] = new \$name(); } catch (Error) { \$objects[] = null; }
        return \$objects;
    }
    set_error_handler(function (\$level, \$text) { \$GLOBALS['log']['warnings'][] = \$text; });
    [\$seed, \$request, \$log] = [$first + intdiv(REQUEST, $requests), REQUEST % $requests, []];
    require __DIR__ . "/\$seed/request-\$request.php";
    echo "seed \$seed, request \$request: ", md5(serialize(\$log)), "\\n";

    PHP);
echo $count * REQUESTS, "\n";
