; Another store may hit the element, so the loop stays as it is where the two ranges overlap.
define void @disturbed(ptr %a, ptr %other, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %next = add i64 %i, 1
  %from = getelementptr i32, ptr %a, i64 %i
  %to = getelementptr i32, ptr %a, i64 %next
  %x = load i32, ptr %from
  %y = mul i32 %x, 3
  store i32 %y, ptr %to
  store i32 0, ptr %other
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; Some iterations store nothing.
define void @sometimes(ptr %a, ptr %other, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %join ]
  %next = add i64 %i, 1
  %from = getelementptr i32, ptr %a, i64 %i
  %to = getelementptr i32, ptr %a, i64 %next
  %x = load i32, ptr %from
  %y = mul i32 %x, 3
  %odd = trunc i32 %x to i1
  br i1 %odd, label %then, label %join
then:
  store i32 %y, ptr %to
  br label %join
join:
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; The first load may never run.
define void @guarded(ptr %a, ptr %other, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %go ]
  %next = add i64 %i, 1
  %from = getelementptr i32, ptr %a, i64 %i
  %to = getelementptr i32, ptr %a, i64 %next
  %none = icmp eq ptr %other, null
  br i1 %none, label %exit, label %go
go:
  %x = load i32, ptr %from
  %y = mul i32 %x, 3
  store i32 %y, ptr %to
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @disturbed(ptr %a, ptr %other, i64 %n) {
; entry:
;   %0 = freeze i64 %n
;   %1 = add i64 %0, -1
;   %2 = icmp ugt i64 %0, 1
;   %3 = select i1 %2, i64 %1, i64 0
;   %4 = freeze ptr %a
;   %5 = shl i64 %3, 2
;   %6 = getelementptr i8, ptr %4, i64 %5
;   %7 = getelementptr i8, ptr %6, i64 4
;   %8 = freeze ptr %other
;   %9 = getelementptr i8, ptr %8, i64 4
;   %10 = icmp ult ptr %4, %9
;   %11 = icmp ult ptr %8, %7
;   %12 = and i1 %10, %11
;   br i1 %12, label %13, label %14
; 13:
;   %i = phi i64 [ 0, %entry ], [ %next, %13 ]
;   %next = add i64 %i, 1
;   %from = getelementptr [4 x i8], ptr %a, i64 %i
;   %to = getelementptr [4 x i8], ptr %a, i64 %next
;   %x = load i32, ptr %from, align 4
;   %y = mul i32 %x, 3
;   store i32 %y, ptr %to, align 4
;   store i32 0, ptr %other, align 4
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %13, label %exit
; 14:
;   %15 = load i32, ptr %a, align 4
;   br label %loop
; loop:
;   %x.1 = phi i32 [ %15, %14 ], [ %y.6, %loop ]
;   %i.2 = phi i64 [ 0, %14 ], [ %next.3, %loop ]
;   %next.3 = add i64 %i.2, 1
;   %from.4 = getelementptr [4 x i8], ptr %a, i64 %i.2
;   %to.5 = getelementptr [4 x i8], ptr %a, i64 %next.3
;   %y.6 = mul i32 %x.1, 3
;   store i32 %y.6, ptr %to.5, align 4
;   store i32 0, ptr %other, align 4
;   %more.7 = icmp ult i64 %next.3, %n
;   br i1 %more.7, label %loop, label %exit
; exit:
;   ret void
; }
; define void @sometimes(ptr %a, ptr %other, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %join ]
;   %next = add i64 %i, 1
;   %from = getelementptr [4 x i8], ptr %a, i64 %i
;   %to = getelementptr [4 x i8], ptr %a, i64 %next
;   %x = load i32, ptr %from, align 4
;   %y = mul i32 %x, 3
;   %odd = trunc i32 %x to i1
;   br i1 %odd, label %then, label %join
; then:
;   store i32 %y, ptr %to, align 4
;   br label %join
; join:
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @guarded(ptr %a, ptr %other, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %go ]
;   %next = add i64 %i, 1
;   %from = getelementptr [4 x i8], ptr %a, i64 %i
;   %to = getelementptr [4 x i8], ptr %a, i64 %next
;   %none = icmp eq ptr %other, null
;   br i1 %none, label %exit, label %go
; go:
;   %x = load i32, ptr %from, align 4
;   %y = mul i32 %x, 3
;   store i32 %y, ptr %to, align 4
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
