; Offsets wrap around at the width of the index type, so the function returns 2.
target datalayout = "e-p:32:32"
define i8 @far(ptr %p) {
  %a = getelementptr i8, ptr %p, i32 2147483647
  %b = getelementptr i8, ptr %a, i32 2147483647
  %c = getelementptr i8, ptr %b, i32 2
  store i8 1, ptr %p
  store i8 2, ptr %c
  %v = load i8, ptr %p
  ret i8 %v
}
; expected:
; define i8 @far(ptr captures(none) %p) local_unnamed_addr nounwind willreturn memory(argmem: readwrite) {
;   %a = getelementptr i8, ptr %p, i32 2147483647
;   %b = getelementptr i8, ptr %a, i32 2147483647
;   %c = getelementptr i8, ptr %b, i32 2
;   store i8 1, ptr %p, align 1
;   store i8 2, ptr %c, align 1
;   %v = load i8, ptr %p, align 1
;   ret i8 %v
; }
