; Placement `new` gives memory that the caller can see.
declare ptr @_ZnwmPv(i64, ptr) nobuiltin
define void @f(ptr %p) {
  %q = call ptr @_ZnwmPv(i64 4, ptr %p) builtin
  store i32 1, ptr %q
  ret void
}
; expected:
; declare ptr @_ZnwmPv(i64, ptr) nobuiltin
; define void @f(ptr %p) {
;   %q = call ptr @_ZnwmPv(i64 4, ptr %p) builtin
;   store i32 1, ptr %q, align 4
;   ret void
; }
