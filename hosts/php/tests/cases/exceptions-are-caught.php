<?php
// A throw leaves inlined frames in the interpreter's order, and finds the catch that the interpreter does.
class Soft extends Exception {}
class Softer extends Soft {}
class Noisy extends Soft { public function __destruct() { $GLOBALS['log'] .= '~noisy'; } }
final class Loud
{
    public function __construct(public string $name) {}
    public function __destruct() { $GLOBALS['log'] .= "~$this->name"; }
    public function pass(int $n) { $text = "t$n"; $sum = fail($n, $text); return $sum + 1; }
}

function fail(int $n, $held)
{
    $own = $n % 701 ? [$n] : new Loud('own');
    if ($n % 3 == 0) throw new Soft("soft$n");
    if ($n % 3 == 1) return $n;
    $made = $n % 1013 == 2 ? new Noisy('noisy') : new Softer("softer$n");
    throw $made;
}

function far(int $n, Loud $kept)
{
    try {
        $result = ($n % 503 ? $kept : new Loud('context'))->pass($n);
    } catch (Alias $caught) {
        $result = 'alias';
    } catch (Softer) {
        $result = 'softer';
    } catch (Soft $caught) {
        $result = $caught->getMessage() . $caught->getLine() . count($caught->getTrace());
    }
    return $result;
}

function near(int $n, Exception $ready)
{
    $result = '';
    $caught = $n % 907 ? null : new Loud('overwritten');
    if ($n % 1201 == 0) $alias = &$caught;
    foreach ([1, 2, 3] as $step) {
        try {
            try {
                if ($step == 1) throw $ready;
                foreach ([$n] as $inner) if ($step == 2) throw new Soft('loop');
                throw new LogicException('outer');
            } catch (Soft $caught) {
                $result .= $caught->getMessage();
                if ($n % 5 == 0) throw $caught;
            } finally {
                $result .= 'f';
            }
        } catch (Exception $caught) {
            $result .= get_class($caught);
        }
    }
    return $result;
}

[$kept, $ready, $digest, $log] = [new Loud('kept'), new Soft('ready'), '', ''];
for ($n = 1; $n <= 6000; $n++) {
    if ($n == 5000) class_alias(Softer::class, 'Alias');
    $digest = md5($digest . $line = far($n, $kept) . ' ' . near($n, $ready) . $log);
    if (in_array($n, [3, 701, 1006, 4535, 5998, 5999])) echo $line, "\n";
    $log = '';
}
echo $digest, "\n";
