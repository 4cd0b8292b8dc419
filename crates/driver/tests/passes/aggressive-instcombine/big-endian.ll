; passes: aggressive-instcombine,dce
target datalayout = "E"
define i32 @little(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 1
  %first = load i8, ptr %p
  %second = load i8, ptr %next
  %low = zext i8 %first to i32
  %wide = zext i8 %second to i32
  %high = shl i32 %wide, 8
  %result = or i32 %high, %low
  ret i32 %result
}
define i32 @big(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 1
  %first = load i8, ptr %p
  %second = load i8, ptr %next
  %low = zext i8 %second to i32
  %wide = zext i8 %first to i32
  %high = shl i32 %wide, 8
  %result = or i32 %high, %low
  ret i32 %result
}
; expected:
; define i32 @little(ptr %p, ptr %q) {
;   %1 = load i16, ptr %p, align 1
;   %2 = call i16 @llvm.bswap.i16(i16 %1)
;   %result = zext i16 %2 to i32
;   ret i32 %result
; }
; define i32 @big(ptr %p, ptr %q) {
;   %1 = load i16, ptr %p, align 1
;   %result = zext i16 %1 to i32
;   ret i32 %result
; }
; declare i16 @llvm.bswap.i16(i16)
