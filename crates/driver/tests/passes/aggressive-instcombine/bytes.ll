; passes: aggressive-instcombine,dce
define i32 @swap(i32 %x) {
  %a = shl i32 %x, 24
  %b0 = shl i32 %x, 8
  %b = and i32 %b0, 16711680
  %c0 = lshr i32 %x, 8
  %c = and i32 %c0, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %abc = or i32 %ab, %c
  %result = or i32 %abc, %d
  ret i32 %result
}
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
define i32 @gap(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 2
  %first = load i8, ptr %p
  %second = load i8, ptr %next
  %low = zext i8 %first to i32
  %wide = zext i8 %second to i32
  %high = shl i32 %wide, 8
  %result = or i32 %high, %low
  ret i32 %result
}
define i32 @overwritten(ptr %p, ptr %q) {
  %next = getelementptr i8, ptr %p, i64 1
  %first = load i8, ptr %p
  store i8 0, ptr %q
  %second = load i8, ptr %next
  %low = zext i8 %first to i32
  %wide = zext i8 %second to i32
  %high = shl i32 %wide, 8
  %result = or i32 %high, %low
  ret i32 %result
}
; expected:
; define i32 @swap(i32 %x) {
;   %result = call i32 @llvm.bswap.i32(i32 %x)
;   ret i32 %result
; }
; define i32 @little(ptr %p, ptr %q) {
;   %1 = load i16, ptr %p, align 1
;   %result = zext i16 %1 to i32
;   ret i32 %result
; }
; define i32 @big(ptr %p, ptr %q) {
;   %1 = load i16, ptr %p, align 1
;   %2 = call i16 @llvm.bswap.i16(i16 %1)
;   %result = zext i16 %2 to i32
;   ret i32 %result
; }
; define i32 @gap(ptr %p, ptr %q) {
;   %next = getelementptr i8, ptr %p, i64 2
;   %first = load i8, ptr %p, align 1
;   %second = load i8, ptr %next, align 1
;   %low = zext i8 %first to i32
;   %wide = zext i8 %second to i32
;   %high = shl i32 %wide, 8
;   %result = or i32 %high, %low
;   ret i32 %result
; }
; define i32 @overwritten(ptr %p, ptr %q) {
;   %next = getelementptr i8, ptr %p, i64 1
;   %first = load i8, ptr %p, align 1
;   store i8 0, ptr %q, align 1
;   %second = load i8, ptr %next, align 1
;   %low = zext i8 %first to i32
;   %wide = zext i8 %second to i32
;   %high = shl i32 %wide, 8
;   %result = or i32 %high, %low
;   ret i32 %result
; }
; declare i16 @llvm.bswap.i16(i16)
; declare i32 @llvm.bswap.i32(i32)
