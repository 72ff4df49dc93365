<?php
// Usage: php generate.php FIRST_SEED COUNT FOLDER [ROUNDS]
// Writes programs, one statement to a line, whose types, classes, references and control flow change after they
// have become hot. Each uses only a random part of the patterns, so that those meet each other often.
// With ROUNDS, each repeats its work so often, and makes garbage for the collector as it goes.

final class RandomProgram
{
    private int $functions = 0;
    private int $loops = 0;
    private int $movers = 0;
    private bool $has_this = false;
    private bool $may_yield = false;
    private bool $may_return = false;
    private array $chosen = [];

    public function __construct(private int $rounds) {}

    private function one(array $choices)
    {
        return $choices[mt_rand(0, count($choices) - 1)];
    }

    /** Expands each {kind} in one of the patterns. The first two patterns end the recursion. */
    private function fill(array $patterns, int $depth): string
    {
        $this->chosen[count($patterns)] ??= array_filter(array_keys($patterns), fn($index) => $index < 2 || !mt_rand(0, 2));
        $pattern = $patterns[$depth > 2 || !mt_rand(0, 4) ? mt_rand(0, 1) : array_rand($this->chosen[count($patterns)])];
        return preg_replace_callback('/\{([a-zA-Z]+)\}/', fn($m) => $this->{$m[1]}($depth + 1), $pattern);
    }

    private function I(): string { return $this->one(['$a', '$b', '$c']); }
    private function S(): string { return $this->one(['$s', '$t']); }
    private function L(): string { return $this->one(['$l', '$m', '$l', '$m', "{$this->O()}->items", 'Base::$list']); }
    private function O(): string { return $this->has_this && mt_rand(0, 1) ? '$this' : $this->P(); }
    private function P(): string { return $this->one(['$o', '$p']); }
    private function V(): string { return $this->one(['$u', '$v', '$w']); }
    private function self(): string { return $this->one($this->has_this ? ['self', 'static', 'parent'] : ['Base', 'Loud']); }
    private function arithmetic(): string { return $this->one(['+', '-', '*', '&', '|', '^', '+', '-']); }
    private function relation(): string { return $this->one(['<', '<=', '>', '==', '!=', '===', '!==']); }
    private function small(): string { return (string) mt_rand(0, 5); }
    private function late(): string { return '$i ' . $this->one(['>', '==', '% 7 ==', '% 2 + 2 ==']) . ' ' . $this->one([3, 5, 25, 40]); }
    private function member(): string { return $this->one(['["any", "items", "own", "extra"][$i % 4]', '"a" . same("ny")', '$s', '"x$i"', '$t']); }
    private function method(): string { return $this->one(['["put", "GET", "same"][$i % 3]', '"Pu" . same("t")', '["put", "absent"][$i % 2]']); }
    private function earlier(): string { return $this->functions ? 'f' . mt_rand(0, $this->functions - 1) : 'gather'; }

    private function number(int $depth): string
    {
        return $this->fill(['{I}', '{small}', '$i', '$i', '({number} {arithmetic} {number})', '({number} % 7)',
            '({number} / {number})', '({number} << {small})', '({number} >> {I})', '(-{I})', '{I}++', '--{I}', '1.5',
            '({late} ? PHP_INT_MAX : 2)', 'count({L})', 'strlen({text})', 'ord({text})', 'abs({number})', '(int) {number}',
            'min({number}, {number})', 'max({number}, {number})', 'intdiv({I}, {small})', '{O}->n', '{O}->x', '{O}->id',
            '{O}->add({small})', '{O}->add()', 'half({number})', 'picky({number})', 'counter()', '{self}::LIMIT',
            '({number} <=> {number})', '({test} ? {number} : {number})', '({O}->next?->n ?? 0)', 'bump({I})',
            'match ({I} & 3) { 0, 1 => {number}, 2 => 9, default => {number} }', '({number} ** {small})', 'sqrt({I})',
            'floor({number})', 'round({number})', '(float) {text}', '(int) {text}', '(~{I})', '{self}::$total++', '{O}->n--',
            '({number} + {test})', '({I} * "2")', '({number} % {number})', '(strcmp({text}, {text}) <=> 0)', 'tail({I}, {small})',
            '(strpos({text}, {text}) ?: 0)', 'Suit::from(1 + $i % 2)->other()->value', '({L}[0] ?? 0)', 'fmod({number}, 3)',
            'match ({text}) { "k1" => 1, "abc", "" => {number}, default => 3 }', 'count(Magic::make(1))', '(int) {test}',
            '([{number}, {text}] <=> [{number}, {text}])', '([{I}, {any}] <=> [{small}, {any}])', '({L} <=> [{small}, {number}])',
            '({number} & 1.0)', 'array_push({L}, {any})', '({text} <=> {text})', 'mt_rand(0, 3)', 'pow({I}, 2)',
            'intval({any})', 'substr_count({text}, {text})', 'array_reduce({items}, fn($y, $z) => $y + is_int($z), {I})',
            '({number} {arithmetic} "$i.$a")', '({I} += "-$i.25")', '({O}->x -= "$i")', '("$i.5" < {number})', '(float) "$a.$i"',
            '("1$i" {arithmetic} {number})', '({text} {arithmetic} "0$a")', 'max([{I}, {number}, 3])', 'array_sum([{number}, {number}])',
            '(strpos({text}, "b", {I}) + 1)', 'mt_rand({small}, 3)', 'max({I}, 2.0)', '({L}[floor({I})] ?? 0)', '{L}[{small}]--'], $depth);
    }

    private function text(int $depth): string
    {
        return $this->fill(['{S}', '"k{small}"', '"1"', '""', '({text} . {text})', '({text} . {I})', '"<$s $a>"', '{O}->text',
            '({S}[{small}] ?? "z")', '{S}[0]', '{S}[-1]', 'chr(65 + $i % 9)', 'substr({text}, {small} - 2, {small} - 1)',
            '(string) {I}', 'strrev({text})', 'same({text})', '"$o:$t"', '({text} . {number})', 'get_class({O})', '{self}::class',
            'gettype({any})', 'strtolower({text})', 'sprintf("%d%s", {I}, {text})', 'implode(",", [{I}, {text}])', 'callers({S})',
            '({text} . {test})', '({S} .= "x")', 'str_repeat({text}, 2)', 'substr({text}, {I})', '({text} ^ "  ")',
            'strtolower("Long-{small}-TEXT" . {text})', '(string) {test}', 'buffered({text}, {any})', 'dirname({text})',
            'strstr({text}, "b", {test})', 'preg_quote({text})', 'gettype(defaulted({any}))', '({instance})::class',
            'trim({text}, "a.")', 'str_replace("k", {text}, {text})', 'str_repeat({text}, 1 - $i % 3)'], $depth);
    }

    private function key(int $depth): string
    {
        return $this->fill(['{small}', '$i % 4', '{small}', '{text}', '"k{small}"', '({late} ? "k1" : 1)', '$i', '(9 - $i)',
            '({late} ? null : 2)', '({I} / 2)'], $depth);
    }

    private function items(int $depth): string
    {
        return $this->fill(['{L}', '[{I}, 2, {S}]', '[]', '[{any}, {any}]', '["k1" => {any}, {key} => {any}]',
            'grown({items}, {any})', 'gather({any}, ...[1, 2])', 'same({items})', 'array_map($f, [1, 2])', 'gather({any}, {any})',
            '[...{items}, {any}]', '({items} + {items})', 'given({any})', 'given(second: {any})', 'given(1, 2, {any})',
            '[&{V}, {any}]', 'array_values({items})', '{self}::twice({any})', '[[{any}], [{I}, {I}]]', '(array) {text}',
            'defaulted(most: {any}, v: {any})', '[Magic::absent({any}), (new Magic())->absent({any})]', '[(new Magic())[{key}], (new Magic())->absent]',
            '[2 => {any}, {any}]', 'iterator_to_array({generator}, false)', 'compact("a", "s")', 'array_slice({items}, 1)',
            '["k1" => &{V}, {any}, &{L}[{key}]]', 'array_merge({items}, {items})', 'array_replace({items}, {items})', 'array_diff_key({items}, {items})',
            '(array) {any}', 'defaulted({any})', '[call_user_func_array({callee}, [{any}])]', '[{O}::LIMIT, $GLOBALS["g"] ?? 0]',
            '["a" => {any}, "k1" => {any}, "k2" => {I}]', '["k1" => {I}, "k2" => {any}, "k1" => {any}]', '(array) bare({any}, {text})',
            'array_map({callee}, {items})', 'array_filter({items}, {callee})', 'explode({text}, {text})', 'array_keys({items})'], $depth);
    }

    private function instance(int $depth): string
    {
        return $this->fill(['{O}', 'new Loud($i)', 'new Base({small})', '({late} ? new Loud($i) : new Base())', 'Magic::make($i)',
            '{O}->put({any})', '({O}->next ?? {O})', 'same({instance})', '(clone {O})', 'new Base(id: $i)', 'new Own($i)',
            '({late} ? new Stranger() : {instance})', 'new {self}($i)', '{self}::make($i)', 'new (get_class({O}))()',
            '(new Base())->put({any})', 'Pool::next()', 'Pool::next()->same()', 'same(Pool::next())', 'knot(new Loud($i))',
            '({late} ? (object) ["any" => {any}, "n" => 1, "x" => 2, "text" => {S}, "items" => {items}] : {instance})', '[new Base(), new Loud(), new Magic(), new Stranger(), new Own()][$i % 5]'], $depth);
    }

    private function callee(int $depth): string
    {
        return $this->fill(['$f', 'fn($z) => [$z, {I}]', 'function ($z) use (&$v) { return $v = $z; }', 'fn($z) => {any}',
            '(new Base())->getter()', '{O}->put(...)', '"same"', '[{O}, "put"]', 'new Magic()', 'static fn(&$z) => $z = {small}',
            'function ($z) use ($l, $o) { static $n = 0; $l[] = $n++; return $l; }', 'is_int(...)', '({late} ? ({callee}) : ({callee}))',
            'Closure::bind(function ($z) { return [$this->any, $this->add()]; }, {instance}, Base::class)', 'Base::twice(...)',
            '[Loud::class, "twice"]', 'same(...)'], $depth);
    }

    private function generator(int $depth): string
    {
        return $this->fill(['upto({small})', '(new Base())->each()', 'relay({items})', 'relay({generator})',
            '(function ($z) { yield $z; yield "k" => new Loud(7); return $z; })({any})', '(new Own())->many({any}, {instance}, $i)'], $depth);
    }

    private function test(int $depth): string
    {
        return $this->fill(['({I} < {I})', '(bool) {V}', '({late})', '({number} {relation} {number})', '({text} {relation} {text})',
            '({any} === {any})', '({V} == {small})', 'isset({L}[{key}])', 'empty({L}[{key}])', 'isset({V})', 'empty({V})',
            'isset({O}->any)', '({test} && {test})', '({test} || {test})', '(!{test})', '(({any}) instanceof Loud)', '(!{V})',
            'is_int({any})', '({V} === null)', 'array_key_exists({key}, {L})', 'in_array({text}, ["k1", "k2"])', '({test} xor {test})',
            '([{I}, {S}] === [{small}, {text}])', '([{I}, {number}] < {L})', '({L} == {L})', '({L} !== [1, 2])', '({V} instanceof ({O}))',
            'isset({O}->late)', 'empty({O}->absent)', '({O} instanceof {self})', '({V} instanceof Marked)', 'isset({S}[{I}])',
            'isset({V}[1][{key}])', '({text} {relation} {number})', 'in_array({V}, {items}, true)', 'is_numeric({any})', '({V} != null)',
            '({items} === [])', '({items} != [])', '({O} === {O})', '({V} === Suit::Hearts)', 'str_starts_with({text}, {text})', 'is_callable({V})',
            'isset($GLOBALS[{text}])', 'empty($GLOBALS["g"])', 'array_key_exists({text}, $GLOBALS)', '({V} instanceof ({text}))',
            '(varied($i) === {any})', '(varied($i) !== "k1")', '(varied($i) === 1)', '(!varied($i))', '("1$i" {relation} {number})',
            'isset({O}->{{member}})', 'empty(({instance})->{{member}})', 'assert({test}, "no")',
            'str_contains({text}, {text})', 'isset(Base::$shared)', 'defined("LATE")', 'is_array({any})', 'empty({S}[1])'], $depth);
    }

    private function any(int $depth): string
    {
        return $this->fill(['{V}', '{I}', '{number}', '{number}', '{text}', '{text}', '{items}', '{items}', '({instance})', '({instance})',
            '{test}', '{test}', 'null', 'Suit::Hearts', '{L}[{key}]', '({L}[{key}] ?? {any})', '({V} ?: {any})', '{O}->any',
            '{O}->get()', '({instance})->get()', '({late} ? {any} : {any})', 'same({any})', '$f({V})', '$f({any})', 'Base::$shared',
            '{earlier}({any}, {instance}, $i)', '{earlier}({any}, {instance}, $i)', '(new Own())->one({any}, {instance}, $i)',
            'array_pop({L})', '({V} = {any})', '({items})[0]', '({late} ? {O}->absent : 1)', '$f({L}[{small}])', 'nothing()',
            '({callee})({any})', 'apply({callee}, {any})', 'globally({any})', '$GLOBALS["g"]', 'depth({small}, {any})', '({V} ??= {any})',
            '({O}->late ?? {any})', '({instance})->any', '({instance})->items[{key}]', '{O}->next?->get()', '{O}->place()', '@{L}[{key}]',
            '$e->send({any})', '$e->current()', 'Magic::make(1)[{key}]', '(new Magic())->other({any})', '{O}->{["any", "n", "text"][$i % 3]}',
            'call_user_func($f, {any})', 'array_shift({L})', 'end({L})', '({O}->any = {any})', '({L}[{key}] = {any})', 'tail(1, {any}, {any})',
            '{O}->{{member}}', '({O}->{{member}} ?? {any})', '({instance})->{{method}}({any})', 'reset({L})', 'next({L})', 'current({items})',
            '(varied($i) ?: {any})', 'key({L})', 'fixed()[{key}]', '(fixed()[{small}] = {any})', 'typed({I}, {any})',
            '{move}', '{move}', '{move}', '{move}', 'gather({any}, k1: {any})',
            '({V}[{key}] ?? null)', '({V}->any ?? null)', 'array_key_last({L})', '((object) ["any" => {any}])->any'], $depth);
    }

    private function X(): string { return $this->one(['$x', '$y', '$z', '$own']); }
    private function mover(): string { return 'm' . mt_rand(0, $this->movers - 1); }

    private function move(int $depth): string
    {
        return $this->fill(['{mover}({V}, {V}, {O}->any)', '{mover}({any}, {V}, {any})', '{mover}({instance}, {L}[{key}], {items})',
            '(new Mover())->{mover}({any}, {V}, {any})', 'Mover::kept()->{mover}({instance}, {O}->any, {any})', '{mover}({any}, {V}, {any}, {any})',
            '(new Mover({any}))->closure()({any}, {V}, {instance})'], $depth);
    }

    /** What follows the name of a function that only moves its arguments about, and is small enough to be inlined. */
    private function moves(): string
    {
        $inner = $this->movers ? '{mover}({X}, {X}, {X})' : 'same({X})';
        $steps = ['{X} = {X};', '{X} = [{X}];', '{X} = new Loud(7);', '{X} = null;', '{X} = &{X};', "{X} = $inner;", "$inner;", 'Base::$shared = {X};',
            '{X} = Base::$shared;', 'Base::$shared = null;', '[{X}, {X}] = [{X}, {X}];', 'if (is_array({X})) {X} = {X};', 'global $g; {X} = $g;',
            '{X} = &Base::$shared;', 'if ({X} instanceof Base) return {X};', 'foreach ([{X}, {X}] as {X});', 'unset({X}); $x ??= 0; $y ??= 0; $z ??= 0;',
            'if ({X} === 1) throw new Exception();', 'try { if ({X}) throw $own = new Exception(); } catch (Exception) {}', '{X} = fn() => {X};',
            'if (is_array($y)) $y[1] = {X};', 'if ($x instanceof Base) $x->any = {X};', 'if ($x instanceof Base) {X} = $x->any;', '{X} = Base::$list[1] ?? {X};'];
        $body = $this->one(['$own = 0;', '$own = 0;', 'static $own;', '$own = $z;', '$own = [$x];']) . "\n";
        for ($left = mt_rand(0, 3); $left > 0; $left--) $body .= $this->one($steps) . "\n";
        $body .= $this->one(['return {X};', 'return {X};', 'return [{X}];', "return $inner;", 'return {X} ?: {X};', 'return null;']);
        $parameters = $this->one(['$x, $y, $z', '$x, &$y, $z', '$x, $y, $z, ...$rest', 'mixed $x, &$y, $z = null']);
        return preg_replace_callback('/\{(X|mover)\}/', fn($m) => $this->{$m[1]}(), "($parameters){$this->one(['', '', ': mixed', ': Base|int|null', ': array|Base|int|null'])} {\n$body\n}");
    }

    private function movers(): string
    {
        for ([$functions, $methods] = ['', '']; $this->movers < 3; $this->movers++) {
            $functions .= "function m$this->movers{$this->moves()}\n";
            $methods .= "function m$this->movers{$this->moves()}\n";
        }
        return "{$functions}class Mover extends Holder {\n{$methods}function closure() { return function {$this->moves()}; }\n}\n";
    }

    private function loop(int $depth): string
    {
        $j = '$j' . $this->loops++;
        return $this->fill(["for ($j = 0; $j < 3; $j++) {{block}}", 'foreach ({items} as {V}) {{block}}',
            'foreach ({L} as $k => {V}) { if ({test}) continue; {block} if ({test}) break; }', "$j = 2; do {{block}} while ($j--);",
            'foreach (upto(2) as [{I}]) {{block}}', 'foreach ({generator} as $k => {V}) {{block} if ({test}) break; }',
            'foreach ($l as &$r) { $r = {number}; } unset($r);', 'foreach (new Magic() as {V}) {{block}}',
            'foreach (new Steps({items}) as $k => {V}) {{block}}', "$j = 5; foreach ({L} as &{V}) { if (!$j--) break; {block}}",
            "$j = 5; foreach (\$m as \$k => &\$r) { if (!$j--) break; {block}}"], $depth - 1);
    }

    private function leave(int $depth): string
    {
        return $this->may_yield && mt_rand(0, 3) ? $this->fill(['yield {any};', '{V} = yield {key} => {any};', 'yield from {items};',
            'same(yield {any});'], $depth) : ($this->may_return ? "if ({$this->test($depth)}) return {$this->any($depth)};" : '');
    }

    private function call(int $depth): string
    {
        return $this->fill(['var_dump({earlier}({any}, {instance}, $i));', '{V} = (new Own($i))->one({any}, {instance}, $i);',
            '{earlier}({any}, {instance}, $i);', 'foreach ((new Own())->many({any}, {instance}, $i) as $k => {V}) var_dump($k, {V});'], $depth);
    }

    private function statement(int $depth): string
    {
        return $this->fill(['{I} = {number};', '{V} = {any};', '{I} {arithmetic}= {number};', '{S} = {text};', '{S} .= {text};',
            '{S}[{small}] = "q";', '{L} = {items};', '{L}[{key}] = {any};', '{L}[] = {any};', '$m[1][{key}] = {any};', '$m[{key}][] = {any};',
            '{L}[{small}] += {number};', 'unset({L}[{key}]);', '[{V}, {V}] = {items};', '{P} = {instance};', '{L}[{key}]++;',
            '{O}->any = {any};', '{O}->n = {number};', '{O}->x += {number};', '{O}->n++;', '{O}->text .= {text};', '{L}[{key}] ??= {any};',
            '{O}->next = new Loud($i);', '{O}->put({any});', 'Base::$shared = {any};', 'array_push({L}, {any});', '{L}[{key}] .= {text};',
            'var_dump({any});', 'var_dump({any});', 'echo {text}, {number};', '{any};', 'bump({L}[{key}]);', 'bump({O}->any, {any});',
            'if ({late}) {V} = &{V};', 'if ({late}) $w = &$l[1];', 'if ({late}) unset({V});', 'if ({late}) {I} = {any};', '$f = {callee};',
            'if ({late}) {I} = &{O}->n;', 'if ({late}) {O}->any = &{V};', 'if ({late}) unset({O}->any);', 'if ({late}) {O}->id = 1;',
            'if ({late}) Base::$strict = !Base::$strict;', 'if ({late}) defined("LATE") || define("LATE", 1);', 'if ({late}) $s = &Base::$shared;',
            '{O}->late = {text};', '{O}->next = {instance};', '{O}->absent = {any};', '[$l[0], $l[1]] = [$l[1], $l[0]];', '{V} = [{V}];',
            '["k1" => {V}] = {items};', '$r = &{O}->place(); $r = {any}; unset($r);', 'if ({late}) echo collect();', '$e = echoing({any});',
            'usort($l, fn($y, $z) => is_int($y) <=> is_int($z));', 'if ({test}) throw new Exception({text});', '{leave}', '{leave}', '{leave}',
            '{V} = &{L}[{key}];', '{L}[{key}] = &{V};', 'if ({late}) $m = &$m[1];', '$f = function ($z) use (&{V}, $s) { return [$z, $s]; };',
            'if ({late}) unset($GLOBALS["g"]);', '{O}->{{member}} = {any};', '{V} = &{O}->{{member}};', '{V}[{key}] = {any};', '{V}[] = {any};',
            'fixed()[{small}] .= {text};', '{L}[{key}] = ({L}[{key}] ?? 0) . {I};', '{S} .= {I};', '{O}->any[{key}][{key}] = {I};', 'end({L});',
            '[{V}, {I}] = [{any}, {number}];', '[{L}[{key}], {V}] = [{V}, {any}];', '[{V}, , {O}->any] = triple({any}, {any});',
            '{V} = new Magic(); {V}[{key}] = {any}; {V}->{{member}} = {any};', 'var_dump(isset({V}[{key}]), empty({V}->{{member}}));',
            'uksort({L}, fn($y, $z) => picky($z <=> $y ?: {I}));', '{V} = gather({any}, ...{items});',
            '$l = [$i % 3, {I}, 1, 7]; sort($l);', '{V} = [{O}, "put"]; {V}({any});',
            '{V} = WeakReference::create({instance});', 'if ($u instanceof WeakReference) var_dump($u->get());', 'weak()[{instance}] = {any};', 'echo count(weak());',
            '{V} = null;', 'bump({V}, {any});', '$m[1][2][{key}] = {any};', '{L}[] = {L};', 'unset($m[1][{key}]);', '{O}->items[{key}][] = {I};', '$g = {any};',
            '(new Fiber(function ($z) { $y = [$z, Fiber::suspend($z)]; }))->start({any});', 'if ({late}) {L} = &{L};',
            'uasort({L}, fn($y, $z) => {number} - is_int($y));', 'usort({L}, fn($y, $z) => picky(gettype($y) > gettype($z) ?: {I}));',
            'array_push({L}, {any}); array_pop({L});', '{items};', '{text};', '$e->next();', '{V} = (array) {P};', 'try { {leave} } finally { {I}++; }',
            'if ({test}) {{block}}', 'if ({test}) {{block}} else {{block}}', 'if ({any}) {{block}}', '{loop}', '{loop}', '{loop}',
            'switch ({any}) { case 1: {block} case 2: {block} break; case 5: break; default: {block}}',
            'switch ({text}) { case "k1": {block} break; case "abc": case "k2": {block}}',
            'try {{block}} catch (Exception $x) { caught($x); } finally { {I}++; }', 'try { {V} = picky({number}); {V} = relay_picky({any}, {I}); } catch (Exception $x) {{block}}',
            'try {{block} if ({test}) throw new Exception(); {block}} catch (Error) { {I}--; } catch (Exception) {{block}}',
            'try {{block}} finally { {V} = {any}; }'], $depth - 1);
    }

    private function block(int $depth): string
    {
        return "\n" . implode(array_map(fn() => $this->statement($depth) . "\n", range(0, mt_rand(0, 1))));
    }

    /** Sets only the variables that the code uses, so that small functions stay small. */
    private function with_locals(string $code): string
    {
        $locals = ['a' => '$i', 'b' => 2, 'c' => 7, 's' => '"abc"', 't' => '"k$i"', 'l' => '[1, 2, $i, 4]', 'm' => '["k1" => 1, 1 => [0]]',
            'p' => '$o', 'v' => 0, 'w' => 'new Loud(-1)', 'f' => 'fn($z) => $z', 'e' => 'echoing(1)'];
        foreach ($locals as $name => $initial) {
            if (preg_match("/[\$\"]$name\\b/", $code)) $code = "\n\$$name = $initial;$code";
        }
        return $code;
    }

    private function routine(string $name, bool $yields = false): string
    {
        [$this->may_yield, $this->may_return] = [$yields, true];
        $body = $this->with_locals($this->block(1) . ($yields ? "yield \$u;{$this->block(1)}" : '') . "return {$this->any(1)};");
        $this->may_yield = $this->may_return = false;
        return "function $name({$this->one(['$u, $o, $i', '$u, object $o, int $i', 'mixed $u, Base|Stranger $o, $i = 0, $v = null'])}) {{$body}\n}\n";
    }

    public function program(): string
    {
        preg_match_all('/^(?:final )?(?:class|interface|enum) (\w+)/m', file_get_contents(__DIR__ . '/prelude.php'), $declared);
        $imports = implode(', ', [...$declared[1], 'Closure', 'Fiber', 'Error', 'Exception', 'Throwable', 'WeakReference']);
        $text = '<?php ' . $this->one(['', '', 'declare(strict_types=1);']) . $this->one(['', " namespace App; use $imports;"]) . "\n" . $this->movers();
        for ($count = mt_rand(1, 2); $this->functions < $count; $this->functions++) $text .= $this->routine("f$this->functions");

        // Only the main loop calls these methods, so that every program ends.
        $this->has_this = true;
        $methods = $this->routine('one') . $this->routine('many', true);
        $text .= "{$this->one(['', 'final '])}class Own extends Base {\n$methods}\n";
        $text = preg_replace('/\(new Own\(\)\)->(one|many)\(/', 'gather(', $text);

        $place = $this->one(['script', 'function', 'function', 'generator', 'method', 'closure']);
        [$this->has_this, $this->may_yield] = [$place === 'method' || $place === 'closure', $place === 'generator'];
        $loop = "\$i = 0; \$u = 1; \$o = new Base();{$this->one(['', ' Base::$meddled = $o;'])}" . $this->with_locals("\nfor (\$i = 0; \$i < 50; \$i++) {\n"
            . implode(array_map(fn($part) => "try {{$part}} catch (Throwable \$x) { caught(\$x); unset(\$x); }\necho roots();\n",
                [$this->block(0) . $this->block(0), "\n{$this->call(0)}\n", "\n{$this->call(0)}{$this->block(0)}"]))
            . "if (\$i % 16 == 15) { var_dump(\$a, \$b, \$c, \$s, \$t, \$l, \$m, \$o, \$u ?? 0); [\$s, \$l] = ['cut', [1, 2]]; }\n}\n");
        if ($this->rounds) {
            $look = $this->one(['same(Pool::next());', 'Pool::next()->same();', '$seen = Pool::next();', 'Pool::keep();']);
            $loop = str_replace('$i < 50; $i++) {', "\$i < 50; \$i++) {\nknot(new Loud()); $look $look $look", $loop);
            $loop = "for (\$round = 0; \$round < $this->rounds; \$round++) {\n[Base::\$shared, Base::\$list] = [0, []];\n$loop}\n";
        } elseif (mt_rand(0, 1)) {
            $loop = str_replace('$i < 50; $i++) {', "\$i < 50; \$i++) {\nknot(new Loud()); if (\$i % 2) crowd(\$i % 11);", $loop);
        }
        return $text . match ($place) {
            'script' => $loop,
            'function' => "function main() {\n$loop}\nmain();",
            'generator' => "function main() {\nyield;\n$loop}\nforeach (main() as \$each) var_dump(\$each);",
            'method' => "(new class extends Base { function main() {\n$loop} })->main();",
            'closure' => "(function () {\n$loop})->call(new Own());",
        } . "\n";
    }
}

for ($seed = (int) $argv[1]; $seed < $argv[1] + $argv[2]; $seed++) {
    mt_srand($seed);
    file_put_contents("$argv[3]/php-$seed.php", (new RandomProgram((int) ($argv[4] ?? 0)))->program());
}
