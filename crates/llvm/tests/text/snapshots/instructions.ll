; The rarer instructions, and the intrinsics that become operations or must remain calls.
target triple = "x86_64-unknown-linux-gnu"
declare i32 @personality(...)
declare void @g(i32)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare i32 @llvm.smax.i32(i32, i32)

define i32 @memory(ptr %p, ptr %q, i32 %n, <2 x float> %v) {
  %slot = alloca i64, i32 %n
  store atomic volatile i32 %n, ptr %p syncscope("singlethread") release, align 4
  %old = atomicrmw umax ptr %p, i32 1 monotonic
  %pair = cmpxchg weak ptr %p, i32 %old, i32 %n acq_rel acquire
  fence seq_cst
  %next = va_arg ptr %q, i32
  tail call void @llvm.memcpy.p0.p0.i64(ptr align 4 %p, ptr %slot, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 true)
  %zeros = call i32 @llvm.ctlz.i32(i32 %n, i1 true)
  %root = call nnan nsz <2 x float> @llvm.sqrt.v2f32(<2 x float> %v)
  %mixed = shufflevector <2 x float> %root, <2 x float> poison, <3 x i32> <i32 1, i32 poison, i32 0>
  %nested = insertvalue { i8, { i32, [2 x i32] } } undef, i32 %zeros, 1, 1, 0
  %back = extractvalue { i8, { i32, [2 x i32] } } %nested, 1, 0
  call void @llvm.donothing()
  ret i32 %back
}

define i32 @control(i32 %x) personality ptr @personality {
entry:
  switch i32 %x, label %call [ i32 1, label %join i32 -2, label %join ], !prof !0
join:
  %r = phi i32 [ %late, %call ], [ 0, %entry ], [ 0, %entry ]
  ret i32 %r
call:
  %late = call i32 asm sideeffect "", "=r"()
  invoke void @g(i32 signext %x) cold [ "deopt"(i32 %x), "empty"() ] to label %join unwind label %pad
pad:
  %e = landingpad { ptr, i32 } cleanup catch ptr null filter [0 x ptr] zeroinitializer
  resume { ptr, i32 } %e
}

define void @funclets() personality ptr @personality {
  invoke void @g(i32 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %catch = catchpad within %switch [ptr null, i32 64]
  catchret from %catch to label %done
cleanup:
  %pad = cleanuppad within none []
  cleanupret from %pad unwind to caller
done:
  ret void
}

!0 = !{!"branch_weights", !"expected", i32 2000, i32 1, i32 0}
