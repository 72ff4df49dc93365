<?php
// Run in WordPress's folder. Makes the database, and twenty seeded posts with comments.
require __DIR__ . '/../prose.php';

function block(string $name, string $html): string
{
    return "<!-- wp:$name -->\n$html\n<!-- /wp:$name -->\n\n";
}

function section(): string
{
    $paragraph = fn() => block('paragraph', sprintf('<p>%s <strong>%s</strong> "%s" -- %s...</p>', words(30), words(1), words(3), words(30)));
    $item = fn() => block('list-item', '<li>' . words(6) . '</li>');
    return block('heading', '<h2>' . title() . '</h2>') . $paragraph() . $paragraph() . $paragraph() . block('list', "<ul>{$item()}{$item()}</ul>");
}

(new mysqli('localhost', 'root', '', socket: $_SERVER['DATABASE_SOCKET']))->query('create database wp');
define('WP_INSTALLING', true);
$_SERVER['HTTP_HOST'] = 'localhost';
require './wp-load.php';
require './wp-admin/includes/upgrade.php';
wp_install('Bench', 'admin', 'admin@example.invalid', false, '', 'only-for-this-test');
update_option('show_avatars', 0);
wp_delete_post(1, true);
mt_srand(7);
for ($number = 1; $number <= 20; $number++) {
    $entry = wp_insert_post(['import_id' => 100 + $number, 'post_title' => "Entry $number " . title(), 'post_author' => 1,
        'post_content' => implode(array_map('section', range(1, 8))), 'post_status' => 'publish',
        'post_date' => sprintf('2020-01-%02d 12:00:00', $number), 'tags_input' => [words(1), words(1)]]);
    for ($minute = 0; $minute < 10; $minute++) {
        wp_insert_comment(['comment_post_ID' => $entry, 'comment_author' => title(), 'comment_content' => words(40),
            'comment_date' => $date = "2020-02-01 12:0$minute:00", 'comment_date_gmt' => $date]);
    }
}
