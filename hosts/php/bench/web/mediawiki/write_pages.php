<?php
// Usage: php write_pages.php FOLDER
// Writes a seeded article with links, tables and references, and the templates that it uses.
require __DIR__ . '/../prose.php';

function section(int $number): string
{
    $text = sprintf("== %s ==\n{{Note|%s}}\n", title(), title());
    foreach (['km', 'kg', 'km'] as $unit) {
        $text .= sprintf("%s '''%s''' [[%s|%s]] %s {{Convert|%d|$unit}} ''%s''.", words(25), words(1), title(), words(1), words(30),
            mt_rand(1, 9999), words(3));
        $text .= sprintf("<ref>{{Cite|author=%s|title=%s|year=%d|page=$number}}</ref>\n\n", title(), words(4), mt_rand(1900, 2020));
    }
    $text .= sprintf("=== %s ===\n* %s\n** %s\n# %s\n{| class=\"wikitable\"\n! A !! B !! C\n", title(), words(6), words(5), words(7));
    for ($row = 0; $row < 4; $row++) {
        $text .= sprintf("|-\n| %s || style=\"text-align:right\" | %d || %s\n", words(1), mt_rand(1, 999), words(3));
    }
    return "$text|}\n";
}

mt_srand(7);
$pages = [
    'Template:Cite' => "{{#if:{{{author|}}}|{{{author}}}, }}''{{{title}}}'' ({{{year|n.d.}}}){{#ifeq:{{{page|}}}|||, p. {{{page}}}}}",
    'Template:Convert' => '{{formatnum:{{{1}}}}}&nbsp;{{{2}}} ({{#switch:{{{2}}}|km={{#expr:{{{1}}}*0.621 round 1}} mi'
        . '|kg={{#expr:{{{1}}}*2.205 round 1}} lb}})',
    'Template:Note' => "<div class=\"note\" style=\"margin:1em\">''See also: [[{{{1}}}]]''</div>",
    'Article' => implode(array_map('section', range(1, 10))) . "== References ==\n<references/>\n",
];
foreach ($pages as $name => $text) file_put_contents("$argv[1]/$name.txt", $text);
