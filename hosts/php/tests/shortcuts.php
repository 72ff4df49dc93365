<?php // Prints the outcome of each call. Most arguments are plain, and the rest lie just outside a shortcut.
function pick(...$choices) { return $choices[mt_rand(0, count($choices) - 1)]; }
function rarely(): bool { return mt_rand(0, 11) === 0; }
function odd() { return pick(null, true, false, 1.5, 2.0, '3', 'x', 7, [], new ArrayObject); }

function text() {
    if (rarely()) return odd();
    $unusual = pick([], [], ['é', 'ß', '日', "\u{1F600}", "\u{FFFE}"], ["\x80", "\xC3", "\xC0\x80", "\xED\xA0\x80", "\xF4\x90\x80\x80"]);
    for ($text = '', $left = mt_rand(0, pick(3, 9, 20, 80)); $left > 0; $left--)
        $text .= $unusual && rarely() ? pick(...$unusual) : pick(chr(mt_rand(0, 127)), 'a', 'Z', pick('<', '>', '&', '"', "'", '&amp;', '&#39;'));
    return $text;
}

function number() { return rarely() ? pick(PHP_INT_MIN, PHP_INT_MIN + 1, PHP_INT_MAX, odd()) : mt_rand(-1, 1) * mt_rand(0, pick(3, 60)); }
function encoding() { return rarely() ? pick('UCS-2BE', 'ISO-8859-9', 'SJIS', 'Utf-8', 'none', "UTF-8\0", '', 8) : pick('UTF-8', 'utf-8', null); }
function name() { return pick(mt_rand(-2, 9), (string) mt_rand(-2, 9), pick('', '01', '1.0', '-0', 'a', 'A', "a\0", PHP_INT_MIN, (string) PHP_INT_MIN)); }

function collection(callable $element) {
    if (rarely()) return odd();
    [$made, $has_keys] = [[], mt_rand(0, 2) === 0];
    for ($left = mt_rand(0, pick(3, 30)); $left > 0; $left--) $made[$has_keys ? name() : count($made)] = $element();
    if (rarely()) $made['odd'] = pick(1.0, true, null);
    if (rarely()) unset($made[1]);
    if (rarely()) next($made);
    return $made;
}

function word() { return mt_rand(0, 99) ? pick('', 'the same start', str_repeat('long', 20), str_repeat("\0", 9), "\xFF", '1', '-') . pick('a', 'b', "a\0", 'ab', 'B') . pick('', mt_rand(0, 20)) : pick('', '10', '9', ' 1', '1e1', '.5', 'INF'); }
function whole() { return mt_rand(0, 50) ? mt_rand(-9, 40) : pick(PHP_INT_MIN, PHP_INT_MAX, 1 << 29); }
function real() { return mt_rand(0, 99) ? pick(mt_rand(-9, 9) / 4.0, 0.0, -0.0, mt_rand() * -1e-300) : pick(NAN, INF, -INF, 1); }

function amount() { return pick(real(), number(), mt_rand(-99999, 99999) * 10 ** mt_rand(-6, 12), (mt_rand(-999, 999) + 0.5) / 10 ** mt_rand(0, 4), 10 ** mt_rand(0, 16) - 0.004, mt_rand() / 7.0); }
function separator() { return rarely() ? odd() : pick(null, '', '.', ',', "\u{202F}", '&nbsp;'); }

function sortable() {
    if (rarely()) return collection('name');
    [$made, $key, $value] = [[], pick(null, 'word', 'whole'), pick('word', 'whole', 'real')];
    for ($left = mt_rand(0, 40); $left > 0; $left--) $made[$key ? $key() : count($made)] = $value();
    if (rarely()) unset($made[1], $made['a']);
    if (rarely()) next($made);
    return $made;
}

function format(): array {
    [$format, $values] = ['', []];
    for ($left = mt_rand(0, 4); $left > 0; $left--) {
        $format .= rarely() ? pick('%', '%1$s', '%+d', '%-05d', "%'*5s", '%.2s', '%.f', '%123d', "%\0", '%ld', '%5%', str_repeat('-', mt_rand(490, 513))) : pick('', '%%', 'ab', "\0");
        $conversion = pick('s', 'd', 'x', 'X', 'f', 'F', '.' . mt_rand(0, 12) . 'f');
        $format .= '%' . pick('', '', '-', '0') . pick('', mt_rand(0, 12)) . $conversion;
        $values[] = rarely() ? pick(odd(), amount(), str_repeat('+', mt_rand(490, 513))) : match ($conversion) {
            's' => pick(text(), whole()), 'd', 'x', 'X' => whole(), default => amount() };
    }
    return [$format, ...array_slice($values, (int) rarely())];
}

// There are more patterns than PHP keeps compiled. What `\w` matches depends on the locale.
function pattern() {
    if (rarely()) setlocale(LC_CTYPE, pick('C', 'C.UTF-8', 'C.UTF-8', 'latin1', 'latin1')) or exit(1);
    if (rarely()) return pick(odd(), '', '/(/', 'a', '/a/e', ['/a/']);
    return '/' . pick('\w+', '(a)|(Z)', '(?<name>&)(amp)?', '', '^.') . pick('', '(?#' . mt_rand() . ')') . '/' . pick('', 'u', 'i');
}

function some(int $least, ...$arguments): array { return array_slice([...$arguments, 0], 0, rarely() ? mt_rand(0, 5) : mt_rand($least, count($arguments))); }

$with_encoding = fn() => some(1, text(), encoding());
$numbers = fn() => some(1, collection(fn() => mt_rand(0, 50) ? mt_rand(-9, 9) : pick(PHP_INT_MAX, 0.5)));
$set = fn() => pick(text(), text(), 'aZ', 'a', "\0", '', implode(range("\0", 'z')));
$spanned = fn() => some(2, text(), $set(), pick(0, number(), number(), null), pick(number(), number(), null));
$joined = fn() => some(2, text(), collection('name'));
$matched = fn() => some(2, pattern(), text(), odd(), pick(0, 1, 2, 256, 512, number()), number());
$term = fn() => mt_rand(0, 30) ? pick('', '1', '01', ' 1', '1.0', '.', 'a', 'ab', "a\0", 'the same start', 'the same starT') : name();
$searched = fn() => some(2, $term() . '', collection($term), pick(true, false, true, false, odd()));
$arguments_of = [
    'mb_strlen' => $with_encoding, 'mb_strwidth' => $with_encoding, 'iconv_strlen' => $with_encoding,
    'mb_strtolower' => $with_encoding, 'mb_strtoupper' => $with_encoding,
    'mb_convert_case' => fn() => some(2, text(), rarely() ? number() : mt_rand(0, 3), encoding()),
    'mb_substr' => fn() => some(2, text(), number(), pick(number(), number(), null), encoding()),
    'htmlspecialchars' => fn() => some(1, text(), rarely() ? odd() : mt_rand(0, pick(15, 63, 255)), encoding(), pick(true, false, true, 0)),
    'strspn' => $spanned, 'strcspn' => $spanned, 'strpbrk' => fn() => some(2, text(), $set()),
    'preg_match' => $matched, 'preg_match_all' => $matched,
    'preg_replace' => fn() => some(3, pattern(), pick('[$1]', text()), text(), number(), null),
    'preg_split' => fn() => some(2, pattern(), text(), number(), pick(mt_rand(0, 7), odd())),
    'sprintf' => 'format',
    'number_format' => fn() => some(1, amount(), rarely() ? pick(-1, odd()) : mt_rand(0, pick(3, 16)), separator(), separator()),
    'array_intersect' => fn() => some(2, collection('name'), collection('name'), collection('name')),
    'in_array' => $searched, 'array_search' => $searched,
    'implode' => $joined, 'join' => $joined,
    'array_sum' => $numbers, 'min' => $numbers, 'max' => $numbers,
    ...array_fill_keys(['sort', 'rsort', 'asort', 'arsort', 'ksort', 'krsort'], fn() => some(1, sortable(), pick(SORT_REGULAR, SORT_STRING, mt_rand(0, 10), odd()))),
];

function describe($result): string {
    if (!is_array($result)) return serialize($result);
    $result[] = 'next';
    return serialize([key($result), $result]);
}

set_error_handler(function (int $level, string $message) { echo "[$message] "; });
mt_srand((int) $argv[1]);
foreach ($arguments_of as $function => $make) {
    for ($left = function_exists($function) ? (int) $argv[2] : 0; $left > 0; $left--) {
        $current = rarely() ? pick('UCS-2BE', 'ISO-8859-9', 'ISO-8859-1') : 'UTF-8';
        if (function_exists('mb_internal_encoding') && mt_rand(0, 1)) mb_internal_encoding($current);
        else ini_set('default_charset', $current);
        setlocale(LC_CTYPE, str_starts_with($function, 'preg') ? '0' : 'C');
        $arguments = $make();
        echo $function, ' ';
        try {
            $result = $function(...$arguments);
            echo gc_status()['roots'], ' ', addcslashes(describe($result) . describe($arguments[0] ?? null) . serialize($arguments) . preg_last_error(), "\0..\37\177..\377"), "\n";
        } catch (Error $error) {
            echo $error->getMessage(), "\n";
        }
    }
}

for ($large = []; count($large) < 30000;) $large[] = mt_rand(0, 9999);
$word = fn($number) => pick('', 'the same start', str_repeat('long', 20), str_repeat("\0", 17)) . "#$number" . pick('', "\0");
foreach ([$large, array_map($word, $large)] as $sorted) {
    [$by_key, $by_value] = [$sorted, $sorted];
    rsort($sorted);
    arsort($by_value);
    echo md5(serialize([$sorted, $by_value])), ksort($by_value) && $by_value === $by_key ? " whole\n" : " damaged\n";
}
