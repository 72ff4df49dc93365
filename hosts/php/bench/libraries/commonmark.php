<?php
// Converts a Markdown document to HTML. The argument is the number of rounds.
require 'League/CommonMark/autoload.php';

$section = <<<'TEXT'
    ## Section %1$d: *getting* **started**

    Some text with `code`, a [link](/page/%1$d "title"), an ![image](/i.png) and ~~a mistake~~.
    A second line &amp; an entity, _nested **emphasis** here_, and <span>markup</span>.

    > A quotation
    > over two lines, with a [reference][r%1$d].

    1. First
    2. Second
       - inner *one*
       - [x] inner two

    | Name | Count |
    |:-----|------:|
    | a    | %1$d  |

    ```php
    echo %1$d;
    ```

    [r%1$d]: /reference/%1$d


    TEXT;
$document = implode(array_map(fn($number) => sprintf($section, $number), range(1, 12)));
$converter = new League\CommonMark\GithubFlavoredMarkdownConverter();
$digest = '';
for ($round = 0; $round < (int) $argv[1]; $round++) {
    $digest = md5($digest . $converter->convert("# Round $round\n\n$document"));
}
echo $digest, "\n";
