declare void @note(i32)

; Neither way need ask again about 5, and one on which x is 1 knows that it is below 3.
define void @again(i32 %x) {
entry:
  %five = icmp eq i32 %x, 5
  br i1 %five, label %first, label %join
first:
  call void @note(i32 %x)
  br label %join
join:
  %other = icmp ne i32 %x, 5
  br i1 %other, label %exit, label %second
second:
  call void @note(i32 %x)
  br label %exit
exit:
  ret void
}
define void @cases(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 1, label %one ]
one:
  call void @note(i32 %x)
  br label %join
join:
  %small = icmp ult i32 %x, 3
  br i1 %small, label %second, label %exit
second:
  call void @note(i32 %x)
  br label %exit
exit:
  ret void
}

; Each comparison is branched on where it is made.
define void @either(i1 %which, i32 %x, i32 %y) {
entry:
  br i1 %which, label %left, label %right
left:
  %negative = icmp slt i32 %x, 0
  br label %join
right:
  %zero = icmp eq i32 %y, 0
  br label %join
join:
  %holds = phi i1 [ %negative, %left ], [ %zero, %right ]
  br i1 %holds, label %then, label %exit
then:
  call void @note(i32 %x)
  br label %exit
exit:
  ret void
}
; expected:
; declare void @note(i32)
; define void @again(i32 %x) {
; entry:
;   %five = icmp eq i32 %x, 5
;   br i1 %five, label %first, label %1
; first:
;   call void @note(i32 %x)
;   br label %0
; 0:
;   %other = icmp ne i32 %x, 5
;   br label %second
; second:
;   call void @note(i32 %x)
;   br label %exit
; 1:
;   %other.1 = icmp ne i32 %x, 5
;   br label %exit
; exit:
;   ret void
; }
; define void @cases(i32 %x) {
; entry:
;   switch i32 %x, label %join [
;     i32 1, label %one
;   ]
; join:
;   %small = icmp ult i32 %x, 3
;   br i1 %small, label %second, label %exit
; one:
;   call void @note(i32 %x)
;   br label %0
; 0:
;   %small.1 = icmp ult i32 %x, 3
;   br label %second
; second:
;   call void @note(i32 %x)
;   br label %exit
; exit:
;   ret void
; }
; define void @either(i1 %which, i32 %x, i32 %y) {
; entry:
;   br i1 %which, label %left, label %right
; left:
;   %negative = icmp slt i32 %x, 0
;   br label %join
; join:
;   br i1 %negative, label %then, label %exit
; right:
;   %zero = icmp eq i32 %y, 0
;   br label %0
; 0:
;   br i1 %zero, label %then, label %exit
; then:
;   call void @note(i32 %x)
;   br label %exit
; exit:
;   ret void
; }
