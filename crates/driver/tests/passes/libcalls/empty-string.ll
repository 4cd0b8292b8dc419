target triple = "x86_64-unknown-linux-gnu"
; Whether a string is empty shows in its first byte.
declare i64 @strlen(ptr)
define i1 @is_empty(ptr %text) {
  %length = call i64 @strlen(ptr %text)
  %empty = icmp eq i64 %length, 0
  ret i1 %empty
}
; expected:
; declare i64 @strlen(ptr)
; define i1 @is_empty(ptr %text) {
;   %1 = load i8, ptr %text, align 1
;   %length = zext i8 %1 to i64
;   %empty = icmp eq i64 %length, 0
;   ret i1 %empty
; }
