define void @pair(ptr %to, i32 %a, i32 %b) {
  %low = zext i32 %a to i64
  %wide = zext i32 %b to i64
  %high = shl i64 %wide, 32
  %word = or i64 %high, %low
  store i64 %word, ptr %to, align 4
  ret void
}
define i32 @sum(ptr %from) {
  %word = load i64, ptr %from, align 4
  %low = trunc i64 %word to i32
  %shifted = lshr i64 %word, 32
  %high = trunc i64 %shifted to i32
  %sum = add i32 %low, %high
  ret i32 %sum
}
; expected:
; define void @pair(ptr %to, i32 %a, i32 %b) {
;   %low = zext i32 %a to i64
;   %wide = zext i32 %b to i64
;   %high = shl i64 %wide, 32
;   %word = or i64 %high, %low
;   store i32 %a, ptr %to, align 4
;   %1 = getelementptr i8, ptr %to, i64 4
;   store i32 %b, ptr %1, align 4
;   ret void
; }
; define i32 @sum(ptr %from) {
;   %1 = getelementptr i8, ptr %from, i64 4
;   %high = load i32, ptr %1, align 4
;   %low = load i32, ptr %from, align 4
;   %word = load i64, ptr %from, align 4
;   %shifted = lshr i64 %word, 32
;   %sum = add i32 %low, %high
;   ret i32 %sum
; }
