; A variable that only feeds itself leaves no cycle of phis.
declare i1 @more()
define void @spin() {
entry:
  %x = alloca i32
  store i32 0, ptr %x
  br label %loop
loop:
  %old = load i32, ptr %x
  %new = add i32 %old, 1
  store i32 %new, ptr %x
  %c = call i1 @more()
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
; expected:
; declare i1 @more()
; define void @spin() {
; entry:
;   br label %loop
; loop:
;   %c = call i1 @more()
;   br i1 %c, label %loop, label %exit
; exit:
;   ret void
; }
