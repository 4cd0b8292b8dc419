; passes: tailcallelim<mark>
; `__builtin_longjmp` comes back to the frame, which must still be there.
@buffer = global [5 x ptr] zeroinitializer
declare i32 @llvm.eh.sjlj.setjmp(ptr) nounwind
declare i32 @may_jump()
define i32 @guarded(i32 %fallback) {
entry:
  %again = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
  %is_first = icmp eq i32 %again, 0
  br i1 %is_first, label %attempt, label %failed
attempt:
  %result = call i32 @may_jump()
  ret i32 %result
failed:
  ret i32 %fallback
}
; expected:
; @buffer = global [5 x ptr] zeroinitializer
; declare i32 @llvm.eh.sjlj.setjmp(ptr) nounwind
; declare i32 @may_jump()
; define i32 @guarded(i32 %fallback) {
; entry:
;   %again = call i32 @llvm.eh.sjlj.setjmp(ptr @buffer)
;   %is_first = icmp eq i32 %again, 0
;   br i1 %is_first, label %attempt, label %failed
; attempt:
;   %result = call i32 @may_jump()
;   ret i32 %result
; failed:
;   ret i32 %fallback
; }
