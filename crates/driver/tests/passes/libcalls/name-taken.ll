@line = private constant [4 x i8] c"hi\0A\00"
declare i32 @printf(ptr, ...)
; This `puts` is not the library's, and must not call itself.
define i32 @puts(ptr %text) {
  call i32 (ptr, ...) @printf(ptr @line)
  ret i32 0
}
; expected:
; @line = private constant [4 x i8] c"hi\0A\00"
; declare i32 @printf(ptr, ...)
; define i32 @puts(ptr %text) {
;   %1 = call i32 (ptr, ...) @printf(ptr @line)
;   ret i32 0
; }
