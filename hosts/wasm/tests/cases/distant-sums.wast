;; Sums round correctly when the exponents are 32 or 33 apart, where armel's own routine loses a bit.
(module
  (func (export "sums") (param $a f64) (param $b f64) (result f64 f64 f64)
    (f64.add (local.get $a) (local.get $b))
    (f64.sub (local.get $b) (f64.neg (local.get $a)))
    (f64x2.extract_lane 1 (f64x2.add (f64x2.splat (local.get $a)) (f64x2.splat (local.get $b))))))
(assert_return (invoke "sums" (f64.const -0x1.0000000000000p+32) (f64.const 0x1.fffffffffffffp-1))
  (f64.const -0x1.fffffffe00000p+31) (f64.const -0x1.fffffffe00000p+31) (f64.const -0x1.fffffffe00000p+31))
(assert_return (invoke "sums" (f64.const 0x1.ffffffffffd69p-982) (f64.const 0x1.0000000000001p-1014))
  (f64.const 0x1.000000007feb5p-981) (f64.const 0x1.000000007feb5p-981) (f64.const 0x1.000000007feb5p-981))
(assert_return (invoke "sums" (f64.const 0x1.0000000000000p-989) (f64.const -0x0.00000c0000001p-1022))
  (f64.const 0x1.fffffffffffffp-990) (f64.const 0x1.fffffffffffffp-990) (f64.const 0x1.fffffffffffffp-990))
(assert_return (invoke "sums" (f64.const 0x1.fffffffffffffp+1023) (f64.const 0x1.0000000000000p+991))
  (f64.const inf) (f64.const inf) (f64.const inf))
