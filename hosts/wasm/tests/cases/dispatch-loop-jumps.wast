;; A jump made by setting a local and going round a br_table must arrive with that local set, forwards and
;; backwards, and a branch that several paths share must still dispatch.
(module
  (func (export "walk") (param $next i32) (param $rounds i32) (result i32) (local $sum i32)
    (loop $dispatch
      (block $3 (block $2 (block $1 (block $0 (br_table $0 $1 $2 $3 (local.get $next)))
            (local.set $sum (i32.add (local.get $sum) (i32.const 1)))
            (local.set $next (i32.const 2))
            (br $dispatch))
          (local.set $next (i32.const 0))
          (if (i32.eqz (local.tee $rounds (i32.sub (local.get $rounds) (i32.const 1))))
            (then (local.set $next (i32.const 77))))
          (br $dispatch))
        (local.set $sum (i32.add (local.get $sum) (local.get $next)))
        (local.set $next (i32.const 1))
        (br $dispatch)))
    (i32.add (local.get $sum) (local.get $next))))
(assert_return (invoke "walk" (i32.const 0) (i32.const 5000)) (i32.const 15077))
(assert_return (invoke "walk" (i32.const 1) (i32.const 5000)) (i32.const 15074))
(assert_return (invoke "walk" (i32.const 2) (i32.const 1)) (i32.const 79))
(assert_return (invoke "walk" (i32.const 9) (i32.const 1)) (i32.const 9))
