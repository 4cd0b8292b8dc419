; After a `longjmp`, the caller sees what was written through a `noalias` argument.
declare void @may_jump() nounwind
declare void @returns() nounwind willreturn
define void @seen_after_the_jump(ptr noalias %p) {
  store i32 1, ptr %p
  call void @may_jump()
  store i32 2, ptr %p
  ret void
}
define void @never_seen(ptr noalias %p) {
  store i32 1, ptr %p
  call void @returns()
  store i32 2, ptr %p
  ret void
}
; expected:
; declare void @may_jump() nounwind
; declare void @returns() nounwind willreturn
; define void @seen_after_the_jump(ptr noalias %p) {
;   store i32 1, ptr %p, align 4
;   call void @may_jump()
;   store i32 2, ptr %p, align 4
;   ret void
; }
; define void @never_seen(ptr noalias %p) {
;   call void @returns()
;   store i32 2, ptr %p, align 4
;   ret void
; }
