<?php
// Usage: php random_program.php SEED
// Prints a program whose types, classes, references and control flow change after it has become hot. The
// program prints a digest of its state, its warnings with their lines, and the order of its destructors.

const PRELUDE = <<<'PHP'
    function note(string $text): void { global $digest; $digest = crc32($digest . $text); }
    function show($v, int $depth = 0): string {
        if (is_object($v)) return $v instanceof Closure ? 'fn' : ($v instanceof Suit ? $v->name
            : get_class($v) . spl_object_id($v) . show(get_object_vars($v), $depth + 1));
        if (!is_array($v)) return is_float($v) && is_nan($v) ? 'NAN' : var_export($v, true);
        if ($depth > 2) return '#' . count($v);
        $text = '[';
        foreach ($v as $key => $each) $text .= "$key:" . show($each, $depth + 1) . ',';
        return $text . ']';
    }
    function caught(Throwable $e): void { note(get_class($e) . $e->getMessage() . $e->getLine() . count($e->getTrace())); }
    set_error_handler(function ($level, $text, $file, $line) { note("$text@$line"); });
    enum Suit { case Hearts; case Spades; }
    class Base {
        const LIMIT = 7;
        public static $shared = 0;
        public static array $list = [];
        public $any = 1;
        public int $n = 0;
        public float $x = 0.5;
        public array $items = [1, 2, 3];
        public ?Base $next = null;
        public string $text = '';
        public function __construct(public readonly int $id = 0) {}
        public function get() { return $this->any; }
        public function put($v): static { $this->any = $v; return $this; }
        public function add(int $by = 1): int { return $this->n = ($this->n + $by) % 1000; }
        public static function make($id) { return new static((int) $id); }
    }
    class Loud extends Base {
        public function get() { return $this->items; }
        public function __destruct() { note("~$this->id"); }
    }
    final class Magic extends Base {
        public function add(int $by = 2): int { return parent::add($by * 2) + 1; }
        public function __get($name) { return $name; }
        public function __call($name, $arguments) { return $arguments; }
    }
    function same($v) { return $v; }
    function half(float $v): float { return $v / 2; }
    function bump(&$v, $by = 1) { $v = is_int($v) ? $v + 1 : $by; return $v; }
    function grown(array $list, $v) { $list[] = $v; return $list; }
    function gather(...$all) { return $all; }
    function picky($v) { if ($v === 3) throw new Exception('three'); return $v; }
    function counter() { static $calls = 0; return ++$calls; }
    function upto($n) { for ($i = 0; $i < $n; $i++) yield $i => [$i]; }
    PHP;

final class RandomProgram
{
    private int $functions = 0;
    private int $loops = 0;

    private function one(array $choices)
    {
        return $choices[mt_rand(0, count($choices) - 1)];
    }

    /** Expands each {kind} in one of the patterns. The first two patterns end the recursion. */
    private function fill(array $patterns, int $depth): string
    {
        $pattern = $this->one($depth > 2 ? array_slice($patterns, 0, 2) : $patterns);
        return preg_replace_callback('/\{([a-zA-Z]+)\}/', fn($m) => $this->{$m[1]}($depth + 1), $pattern);
    }

    private function I(): string { return $this->one(['$a', '$b', '$c']); }
    private function S(): string { return $this->one(['$s', '$t']); }
    private function L(): string { return $this->one(['$l', '$m', '$l', '$m', '$o->items', 'Base::$list']); }
    private function O(): string { return $this->one(['$o', '$p']); }
    private function V(): string { return $this->one(['$u', '$v', '$w']); }
    private function arithmetic(): string { return $this->one(['+', '-', '*', '&', '|', '^', '+', '-']); }
    private function relation(): string { return $this->one(['<', '<=', '>', '==', '!=', '===', '!==']); }
    private function small(): string { return (string) mt_rand(0, 5); }
    private function late(): string { return '$i ' . $this->one(['>', '==', '% 7 ==']) . ' ' . $this->one([3, 5, 25, 40]); }
    private function earlier(): string { return $this->functions ? 'f' . mt_rand(0, $this->functions - 1) : 'gather'; }

    private function number(int $depth): string
    {
        return $this->fill(['{I}', '{small}', '$i', '$i', '({number} {arithmetic} {number})', '({number} % 7)',
            '({number} / {number})', '({number} << {small})', '({number} >> {I})', '-{I}', '{I}++', '--{I}', '1.5',
            '({late} ? PHP_INT_MAX : 2)', 'count({L})', 'strlen({text})', 'ord({text})', 'abs({number})', '(int) {number}',
            'min({number}, {number})', 'max({number}, {number})', 'intdiv({I}, {small})', '{O}->n', '{O}->x', '{O}->id',
            '{O}->add({small})', '{O}->add()', 'half({number})', 'picky({number})', 'counter()', 'Base::LIMIT',
            '({number} <=> {number})', '({test} ? {number} : {number})', '({O}->next?->n ?? 0)', 'bump({I})',
            'match ({I} & 3) { 0, 1 => {number}, 2 => 9, default => {number} }', '({number} ** 2)', 'sqrt({I})'], $depth);
    }

    private function text(int $depth): string
    {
        return $this->fill(['{S}', '"k{small}"', '"1"', '""', '({text} . {text})', '({text} . {I})', '"<$s $a>"', '{O}->text',
            '({S}[{small}] ?? "z")', '{S}[0]', 'chr(65 + $i % 9)', 'substr({text}, {small} - 2, {small} - 1)',
            '(string) {I}', 'strrev({text})', 'same({text})'], $depth);
    }

    private function key(int $depth): string
    {
        return $this->fill(['{small}', '$i % 4', '{small}', '{text}', '"k{small}"', '({late} ? "k1" : 1)'], $depth);
    }

    private function items(int $depth): string
    {
        return $this->fill(['{L}', '[{I}, 2, {S}]', '[]', '[{any}, {any}]', '["k1" => {any}, {key} => {any}]',
            'grown({items}, {any})', 'gather({any}, ...[1, 2])', 'same({items})', 'array_map($f, [1, 2])'], $depth);
    }

    private function instance(int $depth): string
    {
        return $this->fill(['{O}', 'new Base({small})', '({late} ? new Loud($i) : new Base())', 'Magic::make($i)',
            '{O}->put({any})', '({O}->next ?? {O})', 'same({instance})', '(clone {O})', 'new Base(id: $i)'], $depth);
    }

    private function test(int $depth): string
    {
        return $this->fill(['({I} < {I})', '{V}', '({late})', '({number} {relation} {number})', '({text} {relation} {text})',
            '({any} === {any})', '({V} == {small})', 'isset({L}[{key}])', 'empty({L}[{key}])', 'isset({V})', 'empty({V})',
            'isset({O}->any)', '({test} && {test})', '({test} || {test})', '!{test}', '({any} instanceof Loud)',
            'is_int({any})', '({V} === null)', 'array_key_exists({key}, {L})', 'in_array({text}, ["k1", "k2"])'], $depth);
    }

    private function any(int $depth): string
    {
        return $this->fill(['{V}', '{I}', '{number}', '{text}', '{items}', '({instance})', '{test}', 'null', 'Suit::Hearts',
            '{L}[{key}]', '({L}[{key}] ?? {any})', '({V} ?: {any})', '{O}->any', '{O}->get()', '({instance})->get()',
            '({late} ? {any} : {any})', 'same({any})', '$f({any})', '{earlier}({any}, {instance}, $i)', 'Base::$shared',
            'array_pop({L})', '({V} = {any})', '({items})[0]', '({late} ? {O}->absent : 1)', '$f({L}[{small}])'], $depth);
    }

    private function loop(int $depth): string
    {
        $j = '$j' . $this->loops++;
        return $this->fill(["for ($j = 0; $j < 3; $j++) { {block} }", 'foreach ({items} as {V}) { {block} }',
            'foreach ({L} as $k => {V}) { if ({test}) continue; {block} if ({test}) break; }',
            "$j = 2; do { {block} } while ($j--);", 'foreach (upto(2) as [{I}]) { {block} }',
            'foreach ($l as &$r) { $r = {number}; } unset($r);'], $depth - 1);
    }

    private function statement(int $depth): string
    {
        return $this->fill(['{I} = {number};', '{V} = {any};', '{I} {arithmetic}= {number};', '{S} = {text};', '{S} .= {text};',
            '{S}[{small}] = "q";', '{L} = {items};', '{L}[{key}] = {any};', '{L}[] = {any};', '$m[1][{key}] = {any};',
            '{L}[{small}] += {number};', 'unset({L}[{key}]);', '[{V}, {V}] = {items};', '{O} = {instance};',
            '{O}->any = {any};', '{O}->n = {number};', '{O}->x += {number};', '{O}->n++;', '{O}->text .= {text};',
            '{O}->next = new Loud($i);', '{O}->put({any});', 'Base::$shared = {any};', 'array_push({L}, {any});',
            'note(show({any}));', 'note(show({any}));', '{any};', 'bump({L}[{key}]);', 'bump({O}->any, {any});',
            'if ({late}) {V} = &{V};', 'if ({late}) $w = &$l[1];', 'if ({late}) unset({V});', 'if ({late}) {I} = {any};',
            '$f = fn($z) => [$z, {I}];', '$f = function ($z) use (&$v) { return $v = $z; };',
            'if ({test}) { {block} }', 'if ({test}) { {block} } else { {block} }', '{loop}', '{loop}',
            'switch ({any}) { case 1: {block} case 2: {block} break; case 5: break; default: {block} }',
            'try { {block} } catch (Exception $e) { caught($e); } finally { {I}++; }'], $depth - 1) . "\n";
    }

    private function block(int $depth): string
    {
        return implode(array_map(fn() => $this->statement($depth), range(0, mt_rand(0, 2))));
    }

    public function program(): string
    {
        $locals = '$a = $i; $b = 2; $c = 7; $s = "abc"; $t = "k$i"; $l = [1, 2, 3, 4]; $m = ["k1" => 1, 1 => [0]];'
            . ' $p = $o; $v = $w = 0; $f = same(...);' . "\n";
        $text = "<?php\n" . PRELUDE . "\n";
        for ($count = mt_rand(1, 3); $this->functions < $count; $this->functions++) {
            $text .= "function f$this->functions(\$u, Base \$o, \$i) {\n$locals{$this->block(1)}return {$this->any(1)};\n}\n";
        }
        $body = $this->block(0) . $this->block(0) . $this->block(0);
        $loop = "\$i = 0; \$u = 1; \$o = new Base();\n$locals"
            . "for (\$i = 0; \$i < 60; \$i++) {\n"
            . "try {\n$body} catch (Throwable \$e) { caught(\$e); unset(\$e); }\n"
            . 'if (strlen($s . $t . $o->text . $p->text) > 200) { $s = $t = $o->text = $p->text = "cut"; }'
            . 'if (count($l) + count($m) + count($o->items) + count(Base::$list) > 60) $l = $m = $o->items = Base::$list = [1];'
            . 'if ($i % 10 == 9) echo $GLOBALS["digest"], " ", crc32(show([$a, $b, $c, $s, $t, $l, $m, $o, $u ?? 0])), "\n";'
            . "\n}\n";
        // The loop runs on globals, in a function or in a generator.
        return $text . '$digest = 0;' . $this->one([$loop, "function main() {\n$loop}\nmain();", "function main() {\n$loop}\nmain();",
            "function main() {\nyield;\n$loop}\nforeach (main() as \$nothing);"]) . "\necho \$digest, \"\\n\";\n";
    }
}

mt_srand((int) $argv[1]);
echo (new RandomProgram())->program();
