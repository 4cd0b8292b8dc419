; Offsets wrap around at the width of the index type, so the function returns 2.
target datalayout = "e-p:16:16"
define i8 @slot() {
  %p = alloca [4 x i8]
  %a = getelementptr i8, ptr %p, i16 30000
  %b = getelementptr i8, ptr %a, i16 30000
  %c = getelementptr i8, ptr %b, i16 5536
  store i8 1, ptr %p
  store i8 2, ptr %c
  %v = load i8, ptr %p
  ret i8 %v
}
; expected:
; define i8 @slot() local_unnamed_addr nounwind willreturn memory(none) {
;   %p = alloca [4 x i8], align 1
;   %a = getelementptr i8, ptr %p, i16 30000
;   %b = getelementptr i8, ptr %a, i16 30000
;   %c = getelementptr i8, ptr %b, i16 5536
;   store i8 1, ptr %p, align 1
;   store i8 2, ptr %c, align 1
;   %v = load i8, ptr %p, align 1
;   ret i8 %v
; }
