; The first byte is the high one.
target datalayout = "E-i64:64"
define i8 @first_byte(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = load i8, ptr %slot
  ret i8 %r
}
; expected:
; define i8 @first_byte(i32 %x) {
;   %1 = lshr i32 %x, 24
;   %slot = trunc i32 %1 to i8
;   ret i8 %slot
; }
