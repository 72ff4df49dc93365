;; A vectorised loop that runs off the end of memory has written just what comes before the trap.
(module
  (memory 1)
  (func (export "add") (param $at i32) (param $end i32)
    (loop $again
      (i32.store (local.get $at) (i32.add (i32.load (local.get $at)) (i32.const 3)))
      (br_if $again (i32.ne (local.tee $at (i32.add (local.get $at) (i32.const 4))) (local.get $end)))))
  (func (export "load") (param i32) (result i32) (i32.load (local.get 0))))
(invoke "add" (i32.const 0) (i32.const 65536))
(assert_trap (invoke "add" (i32.const 60002) (i32.const 70002)) "out of bounds memory access")
(assert_trap (invoke "add" (i32.const 60004) (i32.const 70000)) "out of bounds memory access")
(assert_return (invoke "load" (i32.const 59996)) (i32.const 3))
(assert_return (invoke "load" (i32.const 60000)) (i32.const 0x30003))
(assert_return (invoke "load" (i32.const 65528)) (i32.const 0x30006))
(assert_return (invoke "load" (i32.const 65532)) (i32.const 6))
