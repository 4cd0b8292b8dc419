; The survivor keeps only the flags that both had, whichever way round the operands are.
define i32 @twins(i32 %x, i32 %y, ptr %p) {
  %a = add nsw nuw i32 %x, %y
  store i32 %a, ptr %p
  %b = add nuw i32 %y, %x
  ret i32 %b
}
; expected:
; define i32 @twins(i32 %x, i32 %y, ptr %p) {
;   %a = add nuw i32 %x, %y
;   store i32 %a, ptr %p, align 4
;   ret i32 %a
; }
