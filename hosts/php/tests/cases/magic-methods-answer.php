<?php
// __get(), __set(), __isset(), ArrayAccess and Countable, as their objects hide, gain and lose properties, throw and die.
#[AllowDynamicProperties]
class Model implements ArrayAccess, Countable
{
    public static array $log = [];
    protected $guarded = 'guarded';
    private $secret = 'secret';
    private array $values = ['zero' => 0, 'one' => 1, 'none' => null, 12 => 'twelve'];
    public function __destruct() { self::$log[] = 'freed'; }
    public function __get($name) { return $this->answer('get', $name) ? $this->values[$name] ?? $this->$name ?? 'default' : null; }
    public function __isset($name)
    {
        if ($name === 'made') $this->made = 'made by __isset';
        return $this->answer('isset', $name) && $name !== 'absent';
    }
    public function __set($name, $value)
    {
        if ($name === 'real') $this->real = $value;
        elseif ($this->answer('set', $name)) $this->values[$name] = $value;
        return new Model;
    }
    public function offsetGet($key): mixed { return $this->answer('offsetGet', $key) ? $this->values[$key] ?? 'default' : null; }
    public function offsetExists($key): bool { return $this->answer('offsetExists', $key) && $key !== 'absent'; }
    public function offsetSet($key, $value): void { if ($this->answer('offsetSet', $key)) $this->values[$key ?? 'next'] = $value; }
    public function offsetUnset($key): void {}
    public function count(): int { return $this->answer('count', $this->values['one']) ? count($this->values) : 0; }
    public function peek(Model $other) { return [$other->guarded, $other->secret, isset($other->secret)]; }
    private function answer(string $method, $key): bool
    {
        self::$log[] = $method . json_encode($key);
        if ($key === 'drop') $GLOBALS['held'] = $GLOBALS['name'] = null;
        return $key === "bad $method" ? throw new RangeException($key) : true;
    }
}
class Child extends Model
{
    public function peek(Model $other) { return [$other->guarded, $other->secret, $other->secret ?? 0]; }
}
class Sharing
{
    public $list = [1];
    public function &__get($name) { return $this->list; }
    public function __isset($name) { return $name; }
}
class Unreadable
{
    public function __isset($name) { return true; }
}

function attempts(): array
{
    return [
        fn($model, $name) => $model->$name,
        fn($model, $name) => $model->$name ?? 'unset',
        fn($model, $name) => [isset($model->$name), empty($model->$name)],
        fn($model, $name) => isset($model->$name) ? 'set' : 'unset',
        fn($model, $name) => !empty($model->$name) || 'empty',
        function ($model, $name) { $model->$name = [$name]; return $model->$name; },
        fn($model, $name) => $model->$name = 'used',
        fn($model, $name) => [$model->guarded, $model->secret ?? 0, (new Model)->one, isset((new Model)->none)],
        fn($model, $name) => [(new Model)->peek($model), (new Child)->peek($model)],
        fn($model, $name) => [$model[$name], $model['12'], $model[12], $model[$name] ?? 'unset', $model['12'] ?? 0],
        fn($model, $name) => [isset($model[$name]), empty($model[$name]), isset($model['12']), isset($model[$name][0])],
        fn($model, $name) => empty((new Model)[$name]) ? 'empty' : 'full',
        function ($model, $name) { $model[$name] = new Model; $model[] = $name; $model['12'] = 12; return count($model); },
        function ($model, $name) { $holder = [$model]; $holder[0]['one'] = $name; $holder[0]->two = &$name; },
        function ($model, $name) { $holder = [$model]; $holder[0]['one'] = $name; return count($holder[0]); },
        function ($model, $name) { $shared = &$model; $shared->$name = @$undefined; return $shared[$name]; },
        function ($model, $name) { global $held; $held = new Model; $held->$name = 1; $held = new Model; return $held[$name]; },
    ];
}

set_error_handler(function ($level, $message) { Model::$log[] = $message; });
$names = ['zero', 'one', 'none', 'absent', 'made', 'real', 'secret', 'guarded', 'drop', '', '12', 'bad get', 'bad isset',
    'bad set', 'bad offsetGet', 'bad offsetExists', 'bad offsetSet', 'bad count', 'other'];
for ($n = 0, $digest = '', $attempts = attempts(); $n < 3000; $n++) {
    Model::$log = [];
    foreach ($attempts as $attempt) {
        $model = $n < 2000 ? new Model : [new Model, new Child, new Sharing, new Unreadable, new ArrayObject([1])][$n % 5];
        try {
            Model::$log[] = json_encode($attempt($model, $n % 7 ? $names[$n % 19] : strrev(strrev($names[$n % 19]))));
        } catch (Throwable $caught) {
            Model::$log[] = str_replace(__FILE__, '', $caught->getMessage()) . $caught->getLine() . implode(array_column($caught->getTrace(), 'line'));
        }
        $caught = null;
    }
    $held = new Model;
    $name = $n % 2 ? strrev('pord') : 'one';
    Model::$log[] = [$held->$name ?? 'unset', $held, $name];
    $digest = md5($digest . $line = json_encode(Model::$log));
    if ($n == 1996) echo $line, "\n";
}
echo $digest, "\n";
