declare void @unknown()
; Both ways in know the value.
define i32 @both_arms(ptr %p, i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  store i32 %x, ptr %p
  br label %join
right:
  call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 16, i1 false)
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}
; The load moves to the one edge that does not.
define i32 @one_arm(ptr %p, i1 %c) {
entry:
  %first = load i32, ptr %p, !range !0
  br i1 %c, label %call, label %join
call:
  call void @unknown()
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}
; It must not move above a call that may never return.
declare void @check() memory(none)
define i32 @guarded(ptr %p, i1 %c) {
entry:
  br i1 %c, label %write, label %join
write:
  store i32 1, ptr %p
  br label %join
join:
  call void @check()
  %v = load i32, ptr %p
  ret i32 %v
}
; What one round stores, the next loads.
define void @prefix_sums(ptr %a) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add nuw nsw i64 %i, 1
  %from = getelementptr inbounds i8, ptr %a, i64 %i
  %to = getelementptr inbounds i8, ptr %a, i64 %next
  %v = load i8, ptr %from
  %w = add i8 %v, 3
  store i8 %w, ptr %to
  %more = icmp ult i64 %next, 4
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; A pointer that a volatile load gives says nothing of what it points to.
define ptr @behind_volatile(ptr %p) {
  %q = load volatile ptr, ptr %p
  %v = load ptr, ptr %q
  ret ptr %v
}
!0 = !{i32 0, i32 4}
