; Another store may hit the element.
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
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %next = add i64 %i, 1
;   %from = getelementptr [4 x i8], ptr %a, i64 %i
;   %to = getelementptr [4 x i8], ptr %a, i64 %next
;   %x = load i32, ptr %from, align 4
;   %y = mul i32 %x, 3
;   store i32 %y, ptr %to, align 4
;   store i32 0, ptr %other, align 4
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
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
