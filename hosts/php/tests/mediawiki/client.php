<?php
// Usage: php client.php SOCKET WIKI_FOLDER PAGES_FOLDER [REQUESTS AT_ONCE]
// Without a count, fetches each page and keeps it in the folder. With one, fetches a seeded mix, compares each
// with the one that was kept, and checks that compiled code ran.
require __DIR__ . '/../fastcgi.php';

// Each with a text that shows that it is whole.
const PAGES = [
    ['index.php?title=Article', '<ol class="references">'],
    ['index.php?title=Main_Page', 'MediaWiki has been installed'],
    ['index.php?title=Absent', 'There is currently no text'],
    ['index.php?title=Article&action=history', 'mw-history'],
    ['index.php?title=Article&action=edit', 'wpTextbox1'],
    ['index.php?title=Article&action=info', 'mw-pageinfo'],
    ['index.php?diff=3&oldid=2', 'diff-addedline'],
    ['index.php?title=Special:AllPages', 'mw-allpages-chunk'],
    ['index.php?title=Special:SpecialPages', 'mw-specialpagesgroup'],
    ['index.php?title=Special:Log', 'mw-logevent-loglines'],
    ['index.php?title=Special:Search&search=kalo&fulltext=1', 'searchresults'],
    ['api.php?action=parse&page=Article&format=json', '"externallinks"'],
    ['api.php?action=query&list=allpages&meta=siteinfo&siprop=namespaces&format=json', '"allpages"'],
];
// What differs between two requests for one page.
const VARYING = ['/"wgRequestId":"[^"]*"/', '/"wgBackendResponseTime":\d+/', '/value="\d{14}" name="wpStarttime"/'];

function send(int $page)
{
    global $socket, $wiki;
    [$script, $query] = explode('?', PAGES[$page][0]);
    return fastcgi_send($socket, ['SCRIPT_FILENAME' => "$wiki/$script", 'SCRIPT_NAME' => "/$script", 'QUERY_STRING' => $query,
        'REQUEST_URI' => "/$script?$query", 'SERVER_PROTOCOL' => 'HTTP/1.1', 'SERVER_NAME' => 'localhost', 'HTTP_HOST' => 'localhost',
        'SERVER_PORT' => '80', 'REMOTE_ADDR' => '127.0.0.1']);
}

function receive($connection): string
{
    return preg_replace(VARYING, '', fastcgi_receive($connection));
}

function keep_pages(string $folder): bool
{
    mkdir($folder);
    foreach (PAGES as $page => [$address, $mark]) {
        file_put_contents("$folder/$page", $text = receive(send($page)));
        if (str_contains($text, $mark)) continue;
        echo "$address lacks $mark: ", substr($text, 0, 500), "\n";
        return false;
    }
    return true;
}

function compare_pages(string $folder, int $requests, int $at_once): bool
{
    global $socket;
    mt_srand(1);
    for ($waiting = [], $sent = $wrong = 0; $sent < $requests || $waiting;) {
        for (; $sent < $requests && count($waiting) < $at_once; $sent++) $waiting[] = [$page = array_rand(PAGES), send($page)];
        [$page, $connection] = array_shift($waiting);
        [$text, $expected] = [receive($connection), file_get_contents("$folder/$page")];
        if ($text === $expected || ++$wrong > 5) continue;
        $from = max(strspn($text ^ $expected, "\0") - 60, 0);
        echo PAGES[$page][0], " has\n  ", substr($text, $from, 160), "\nin place of\n  ", substr($expected, $from, 160), "\n";
    }
    $entries = (int) fastcgi_receive(fastcgi_send($socket, ['SCRIPT_FILENAME' => __DIR__ . '/entries.php']));
    echo "$wrong of $requests pages are wrong; one worker entered compiled code $entries times\n";
    return !$wrong && $entries;
}

[, $socket, $wiki, $folder] = $argv;
exit(($argc > 4 ? compare_pages($folder, $argv[4], $argv[5]) : keep_pages($folder)) ? 0 : 1);
