<?php
// MediaWiki's Parsoid turns one page into HTML, with its time spread over some thousand functions.
// Usage: parsoid.php MEDIAWIKI_FOLDER

use Wikimedia\Parsoid\Mocks;
use Wikimedia\Parsoid\Parsoid;

error_reporting(E_ALL & ~E_DEPRECATED);
require "$argv[1]/vendor/autoload.php";

$section = <<<'WIKITEXT'
== Heading ==
'''Bold''' and ''italic'' text, a [[Page|link]], [http://example.org another] and a <b>tag</b>
* one
** two
{| class=plain
|-
| left || right
|}


WIKITEXT;
$page = new Mocks\MockPageConfig([], new Mocks\MockPageContent(['main' => str_repeat($section, 250)]));
$parsoid = new Parsoid(new Mocks\MockSiteConfig([]), new Mocks\MockDataAccess([]));
echo md5($parsoid->wikitext2html($page, ['body_only' => true])), "\n";
