;; Chains far longer than any stack: with arguments beyond the registers, through a table and a reference, out of
;; a loop, past a function that stays cold, and between two instances.
(module $first
  (type $step (func (param i32 i64 f64 i32 i32 v128 f32) (result i64 f64)))
  (table (export "table") 3 funcref)
  (elem (i32.const 0) $direct $by_reference)
  (func $direct (export "direct") (type $step)
    (if (i32.eqz (local.get 0))
      (then (return (i64.add (local.get 1) (i64x2.extract_lane 1 (local.get 5)))
                    (f64.add (local.get 2) (f64.promote_f32 (local.get 6))))))
    (return_call $by_table (i32.sub (local.get 0) (i32.const 1))
      (i64.add (local.get 1) (i64.extend_i32_u (local.get 3))) (f64.add (local.get 2) (f64.const 0.5))
      (local.get 4) (local.get 3) (local.get 5) (local.get 6)))
  (func $by_table (type $step) (local $trips i32)
    (loop $again
      (br_if $again (i32.lt_u (local.tee $trips (i32.add (local.get $trips) (i32.const 1))) (i32.const 2)))
      (return_call_indirect (type $step) (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4)
        (local.get 5) (local.get 6) (i32.eqz (i32.rem_u (local.get 0) (i32.const 5000)))))
    (unreachable))
  (func $by_reference (type $step)
    (return_call_ref $step (local.get 0) (local.get 1) (local.get 2) (local.get 3) (local.get 4) (local.get 5)
      (local.get 6) (ref.func $direct)))
  (func (export "bounce") (param i32) (result i32)
    (if (i32.eqz (local.get 0)) (then (return (i32.const 7))))
    (return_call_indirect (param i32) (result i32) (i32.sub (local.get 0) (i32.const 1)) (i32.const 2))))
(assert_return
  (invoke "direct" (i32.const 400000) (i64.const 0) (f64.const 0) (i32.const 1) (i32.const 2)
    (v128.const i64x2 0 5) (f32.const 1))
  (i64.const 600005) (f64.const 200001))

(register "first" $first)
(module
  (import "first" "table" (table 3 funcref))
  (import "first" "bounce" (func $bounce (param i32) (result i32)))
  (elem (i32.const 2) $back)
  (func $back (export "back") (param i32) (result i32) (return_call $bounce (local.get 0))))
(assert_return (invoke "back" (i32.const 400000)) (i32.const 7))
