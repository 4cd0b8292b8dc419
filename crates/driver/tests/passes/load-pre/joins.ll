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
; expected:
; declare void @unknown()
; define i32 @both_arms(ptr %p, i1 %c, i32 %x) {
; entry:
;   br i1 %c, label %left, label %right
; left:
;   store i32 %x, ptr %p, align 4
;   br label %join
; right:
;   call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 16, i1 false)
;   br label %join
; join:
;   %v = phi i32 [ %x, %left ], [ 16843009, %right ]
;   ret i32 %v
; }
; define i32 @one_arm(ptr %p, i1 %c) {
; entry:
;   %first = load i32, ptr %p, align 4
;   br i1 %c, label %call, label %join
; call:
;   call void @unknown()
;   %v = load i32, ptr %p, align 4
;   br label %join
; join:
;   %v.1 = phi i32 [ %first, %entry ], [ %v, %call ]
;   ret i32 %v.1
; }
; declare void @check() memory(none)
; define i32 @guarded(ptr %p, i1 %c) {
; entry:
;   br i1 %c, label %write, label %join
; write:
;   store i32 1, ptr %p, align 4
;   br label %join
; join:
;   call void @check()
;   %v = load i32, ptr %p, align 4
;   ret i32 %v
; }
; define void @prefix_sums(ptr %a) {
; entry:
;   %v = load i8, ptr %a, align 1
;   br label %loop
; loop:
;   %v.1 = phi i8 [ %v, %entry ], [ %w, %loop ]
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %next = add nuw nsw i64 %i, 1
;   %from = getelementptr inbounds i8, ptr %a, i64 %i
;   %to = getelementptr inbounds i8, ptr %a, i64 %next
;   %w = add i8 %v.1, 3
;   store i8 %w, ptr %to, align 1
;   %more = icmp ult i64 %next, 4
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define ptr @behind_volatile(ptr %p) {
;   %q = load volatile ptr, ptr %p, align 8
;   %v = load ptr, ptr %q, align 8
;   ret ptr %v
; }
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
