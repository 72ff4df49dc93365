;; A loop that is entered while it runs, recursion, and an indirect call.
(module
  (table funcref (elem $fibonacci))
  (func $fibonacci (param $n i32) (result i32)
    (if (result i32) (i32.lt_u (local.get $n) (i32.const 2))
      (then (local.get $n))
      (else (i32.add (call $fibonacci (i32.sub (local.get $n) (i32.const 1)))
                     (call $fibonacci (i32.sub (local.get $n) (i32.const 2)))))))
  (func (export "main") (result i32) (local $i i32) (local $total i32)
    (loop $again
      (local.set $total (i32.add (local.get $total)
                                 (call_indirect (param i32) (result i32) (local.get $i) (i32.const 0))))
      (br_if $again (i32.lt_u (local.tee $i (i32.add (local.get $i) (i32.const 1))) (i32.const 12))))
    (local.get $total)))
