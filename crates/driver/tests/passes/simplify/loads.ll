; A load is forwarded past a loop that writes elsewhere, but not past a store that may alias it.
@table = constant [2 x i16] [i16 7, i16 9]
define i32 @forwarded(ptr %p, ptr %q, i32 %n) {
entry:
  store i32 5, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %step, %loop ]
  %same = load i32, ptr %p
  store i32 %i, ptr %next
  %step = add i32 %i, %same
  %more = icmp ult i32 %step, 20
  br i1 %more, label %loop, label %exit
exit:
  store i32 0, ptr %q
  %unknown = load i32, ptr %p
  ret i32 %unknown
}
define i16 @constant() {
  %r = load i16, ptr getelementptr (i16, ptr @table, i64 1)
  ret i16 %r
}
; expected:
; @table = constant [2 x i16] [i16 7, i16 9]
; define i32 @forwarded(ptr %p, ptr %q, i32 %n) {
; entry:
;   store i32 5, ptr %p, align 4
;   %next = getelementptr i8, ptr %p, i64 4
;   br label %loop
; loop:
;   %i = phi i32 [ 0, %entry ], [ %step, %loop ]
;   store i32 %i, ptr %next, align 4
;   %step = add i32 %i, 5
;   %more = icmp ult i32 %step, 20
;   br i1 %more, label %loop, label %exit
; exit:
;   store i32 0, ptr %q, align 4
;   %unknown = load i32, ptr %p, align 4
;   ret i32 %unknown
; }
; define i16 @constant() {
;   ret i16 9
; }
