; The first address is free already, and the second has an index that wraps.
define void @kept(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %small = phi i8 [ 0, %entry ], [ %larger, %loop ]
  %free = getelementptr i32, ptr %p, i64 %i
  store i32 0, ptr %free
  %index = zext i8 %small to i64
  %wraps = getelementptr [3 x i8], ptr %p, i64 %index
  store i8 1, ptr %wraps
  %larger = add i8 %small, 100
  %next = add i64 %i, 1
  %done = icmp uge i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
; expected:
; define void @kept(ptr %p, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %small = phi i8 [ 0, %entry ], [ %larger, %loop ]
;   %free = getelementptr [4 x i8], ptr %p, i64 %i
;   store i32 0, ptr %free, align 4
;   %index = zext i8 %small to i64
;   %wraps = getelementptr [3 x i8], ptr %p, i64 %index
;   store i8 1, ptr %wraps, align 1
;   %larger = add i8 %small, 100
;   %next = add i64 %i, 1
;   %done = icmp uge i64 %next, %n
;   br i1 %done, label %exit, label %loop
; exit:
;   ret void
; }
