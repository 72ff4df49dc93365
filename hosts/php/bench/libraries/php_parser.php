<?php
// Parses, resolves and prints PHP-Parser's own source. The argument is the number of files.
require 'PhpParser/autoload.php';

$folder = dirname(stream_resolve_include_path('PhpParser/autoload.php'));
$files = [...glob("$folder/*.php"), ...glob("$folder/Builder/*.php")];
$parser = (new PhpParser\ParserFactory())->create(PhpParser\ParserFactory::PREFER_PHP7);
$traverser = new PhpParser\NodeTraverser();
$traverser->addVisitor(new PhpParser\NodeVisitor\NameResolver());
$printer = new PhpParser\PrettyPrinter\Standard();
$digest = '';
for ($i = 0; $i < (int) $argv[1]; $i++) {
    $tree = $traverser->traverse($parser->parse(file_get_contents($files[$i % count($files)])));
    $digest = md5($digest . $printer->prettyPrintFile($tree));
}
echo $digest, "\n";
