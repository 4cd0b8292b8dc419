; Records of 24 bytes get a pointer, which their two fields share.
define void @records(ptr %p, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr [3 x i64], ptr %p, i64 %i, i64 0
  %last = getelementptr [3 x i64], ptr %p, i64 %i, i64 2
  %value = load i64, ptr %first
  store i64 %value, ptr %last
  %next = add nuw i64 %i, 1
  %done = icmp uge i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The start of a row moves into the base, and the counter may now wrap without harm.
define void @row(ptr %p, i64 %start, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 1, %entry ], [ %next, %loop ]
  %index = add i64 %i, %start
  %place = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %place
  %next = add nuw nsw i64 %i, 1
  %done = icmp uge i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A column's stride is known only at run time.
define void @column(ptr %p, i64 %width, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %index = mul i64 %i, %width
  %place = getelementptr i32, ptr %p, i64 %index
  store i32 0, ptr %place
  %next = add i64 %i, 1
  %done = icmp uge i64 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
; expected:
; define void @records(ptr %p, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %0 = phi ptr [ %p, %entry ], [ %1, %loop ]
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %first = getelementptr i8, ptr %0, i64 0
;   %last = getelementptr i8, ptr %0, i64 16
;   %value = load i64, ptr %first, align 8
;   store i64 %value, ptr %last, align 8
;   %next = add nuw i64 %i, 1
;   %done = icmp uge i64 %next, %n
;   %1 = getelementptr i8, ptr %0, i64 24
;   br i1 %done, label %exit, label %loop
; exit:
;   ret void
; }
; define void @row(ptr %p, i64 %start, i64 %n) {
; entry:
;   %0 = shl i64 %start, 2
;   %1 = add i64 %0, 4
;   %2 = getelementptr i8, ptr %p, i64 %1
;   %3 = getelementptr i8, ptr %2, i64 -4
;   br label %loop
; loop:
;   %i = phi i64 [ 1, %entry ], [ %next, %loop ]
;   %index = add i64 %i, %start
;   %place = getelementptr [4 x i8], ptr %3, i64 %i
;   store i32 0, ptr %place, align 4
;   %next = add i64 %i, 1
;   %done = icmp uge i64 %next, %n
;   br i1 %done, label %exit, label %loop
; exit:
;   ret void
; }
; define void @column(ptr %p, i64 %width, i64 %n) {
; entry:
;   %0 = shl i64 %width, 2
;   br label %loop
; loop:
;   %1 = phi ptr [ %p, %entry ], [ %2, %loop ]
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %index = mul i64 %i, %width
;   %place = getelementptr i8, ptr %1, i64 0
;   store i32 0, ptr %place, align 4
;   %next = add i64 %i, 1
;   %done = icmp uge i64 %next, %n
;   %2 = getelementptr i8, ptr %1, i64 %0
;   br i1 %done, label %exit, label %loop
; exit:
;   ret void
; }
