<?php
// Compiles a few Twig templates and renders a catalogue with them. The argument is the number of rounds.
require 'Twig/autoload.php';

final class Article
{
    public function __construct(public string $title, private int $cents, public array $tags) {}

    public function getPrice(): float
    {
        return $this->cents / 100;
    }
}

$templates = [
    'layout' => '<html><title>{% block title %}{% endblock %}</title><body>{% block body %}{% endblock %}</body></html>',
    'macros' => '{% macro tag(name, n) %}<a class="t{{ n % 3 }}" href="/t/{{ name|url_encode }}">{{ name|upper }}</a>{% endmacro %}',
    'row' => '{% import "macros" as m %}<tr class="{{ cycle(["odd", "even"], index) }}"><td>{{ article.title }}</td>'
        . '<td>{% if article.price > 50 %}<b>{{ article.price|number_format(2) }}</b>{% else %}{{ article.price }}{% endif %}</td>'
        . '<td>{% for tag in article.tags %}{{ m.tag(tag, loop.index) }}{{ loop.last ? "" : ", " }}{% else %}none{% endfor %}</td></tr>',
    'page' => '{% extends "layout" %}{% block title %}{{ shop.name|title }} ({{ articles|length }}){% endblock %}'
        . '{% block body %}<table>{% for article in articles %}{% include "row" with {index: loop.index0} %}{% endfor %}</table>'
        . '{{ articles|filter(a => a.tags is not empty)|map(a => a.title)|slice(0, 5)|join(" & ") }}{% endblock %}',
];
$words = ['lamp', 'chair <oak>', 'rug & mat', 'desk', '"shelf"', 'vase', 'clock'];
$articles = [];
for ($i = 0; $i < 60; $i++) {
    $articles[] = new Article($words[$i % 7] . " $i", $i * 317 % 9999, array_slice($words, $i % 5, $i % 4));
}

$twig = new Twig\Environment(new Twig\Loader\ArrayLoader($templates));
$digest = '';
for ($round = 0; $round < (int) $argv[1]; $round++) {
    $digest = md5($digest . $twig->render('page', ['shop' => ['name' => "shop $round"], 'articles' => $articles]));
}
echo $digest, "\n";
