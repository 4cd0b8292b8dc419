; A callee that never returns is not inlined, but the call is known to be the end.
declare void @abort() noreturn nounwind
define internal void @fail() {
  call void @abort()
  unreachable
}
define i32 @caller() {
  call void @fail()
  ret i32 1
}
; expected:
; declare void @abort() noreturn nounwind
; define internal void @fail() {
;   call void @abort()
;   unreachable
; }
; define i32 @caller() {
;   call void @fail() noreturn nounwind
;   unreachable
; }
