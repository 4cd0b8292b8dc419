; passes: loop-unroll<arrays>,simplify,sroa,simplifycfg
; The loop that fills the slot goes, and the slot with it. The other loop waits for the late phase.
define void @fill(ptr %result, ptr %other, i32 %x) {
entry:
  %array = alloca [2 x i32]
  br label %fill
fill:
  %i = phi i64 [0, %entry], [%i.next, %fill]
  %element = getelementptr i32, ptr %array, i64 %i
  store i32 %x, ptr %element
  %i.next = add i64 %i, 1
  %fills = icmp ult i64 %i.next, 2
  br i1 %fills, label %fill, label %copy
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %result, ptr %array, i64 8, i1 false)
  br label %mark
mark:
  %j = phi i64 [0, %copy], [%j.next, %mark]
  %byte = getelementptr i8, ptr %other, i64 %j
  store i8 1, ptr %byte
  %j.next = add i64 %j, 1
  %marks = icmp ult i64 %j.next, 2
  br i1 %marks, label %mark, label %done
done:
  ret void
}
; expected:
; define void @fill(ptr %result, ptr %other, i32 %x) {
; entry:
;   %0 = zext i32 %x to i64
;   %1 = zext i32 %x to i64
;   %2 = shl nuw i64 %1, 32
;   %3 = or disjoint i64 %0, %2
;   store i64 %3, ptr %result, align 1
;   br label %mark
; mark:
;   %j = phi i64 [ 0, %entry ], [ %j.next, %mark ]
;   %byte = getelementptr i8, ptr %other, i64 %j
;   store i8 1, ptr %byte, align 1
;   %j.next = add i64 %j, 1
;   %marks = icmp ult i64 %j.next, 2
;   br i1 %marks, label %mark, label %done
; done:
;   ret void
; }
