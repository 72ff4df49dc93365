<?php
// Since 8.4 these functions are called straight from their operands, unless the namespace has its own. A call that has
// once fallen back to PHP's function keeps to it.
namespace App;

function tidy($text) { return trim($text) . '|' . trim($text . '/', '/ ') . '|' . dirname("/a/$text/b"); }
function search($text, $list, $from)
{
    return [strpos($text, 'b'), strpos($text . 'x', 'x', $from), str_contains($text, 'c'), str_starts_with($text, ' a'),
        strstr($text, 'b'), strstr($text, 'b', true), in_array($text, $list, true), is_numeric($from . ''), dechex($from)];
}
function change($text) { return strtr($text, 'ab', 'AB') . str_replace('c', $text, $text) . substr($text, 1, 2); }
function late($text) { return trim($text); }

function main()
{
    $digest = '';
    for ($i = 0; $i < 6000; $i++) {
        $text = $i == 5000 ? 15 : ' a' . str_repeat('b', $i % 3) . ($i % 5 ? 'c ' : '');
        if ($i == 4000) {
            function trim($text) { return 'own'; }
        }
        try {
            $line = json_encode([tidy($text), search($text, [" a", $i], $i % 1000 == 999 ? 50 : $i % 2), change($text),
                $i >= 4500 ? late($text) : '']);
        } catch (\ValueError $error) {
            $line = $error->getMessage() . $error->getLine();
        }
        $digest = md5($digest . $line);
        if ($i % 1000 == 0 || $i == 999) echo $line, "\n";
    }
    echo $digest, "\n";
}
main();
