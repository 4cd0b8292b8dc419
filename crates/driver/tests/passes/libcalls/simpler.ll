target triple = "x86_64-unknown-linux-gnu"
declare ptr @malloc(i64)
declare double @sqrt(double)
declare i32 @memcmp(ptr, ptr, i64)
@magic = constant [4 x i8] c"RIFF"
define ptr @cleared(i64 %size) {
  %object = call ptr @malloc(i64 %size)
  %failed = icmp eq ptr %object, null
  br i1 %failed, label %done, label %clear
clear:
  call void @llvm.memset.p0.i64(ptr %object, i8 0, i64 %size, i1 false)
  br label %done
done:
  ret ptr %object
}
; The fill also clears what was stored before it.
define ptr @written_first(i64 %size) {
  %object = call ptr @malloc(i64 %size)
  store i8 1, ptr %object
  call void @llvm.memset.p0.i64(ptr %object, i8 0, i64 %size, i1 false)
  ret ptr %object
}
define float @rounded_root(float %x) {
  %wide = fpext float %x to double
  %root = call nnan double @sqrt(double %wide) memory(none)
  %narrow = fptrunc double %root to float
  ret float %narrow
}
define double @exact_root(float %x) {
  %wide = fpext float %x to double
  %root = call double @sqrt(double %wide)
  ret double %root
}
define i1 @has_magic(ptr %file) {
  %order = call i32 @memcmp(ptr %file, ptr @magic, i64 4)
  %equal = icmp eq i32 %order, 0
  ret i1 %equal
}
; expected:
; declare ptr @malloc(i64)
; declare double @sqrt(double)
; declare i32 @memcmp(ptr, ptr, i64)
; @magic = constant [4 x i8] c"RIFF"
; define ptr @cleared(i64 %size) {
;   %object = call ptr @calloc(i64 1, i64 %size)
;   %failed = icmp eq ptr %object, null
;   br i1 %failed, label %done, label %clear
; clear:
;   br label %done
; done:
;   ret ptr %object
; }
; define ptr @written_first(i64 %size) {
;   %object = call ptr @malloc(i64 %size)
;   store i8 1, ptr %object, align 1
;   call void @llvm.memset.p0.i64(ptr %object, i8 0, i64 %size, i1 false)
;   ret ptr %object
; }
; define float @rounded_root(float %x) {
;   %1 = call nnan float @sqrtf(float %x) memory(none)
;   %root = fpext float %1 to double
;   %narrow = fptrunc double %root to float
;   ret float %narrow
; }
; define double @exact_root(float %x) {
;   %wide = fpext float %x to double
;   %root = call double @sqrt(double %wide)
;   ret double %root
; }
; define i1 @has_magic(ptr %file) {
;   %1 = load i32, ptr %file, align 1
;   %2 = icmp ne i32 %1, 1179011410
;   %order = zext i1 %2 to i32
;   %equal = icmp eq i32 %order, 0
;   ret i1 %equal
; }
; declare ptr @calloc(i64, i64)
; declare float @sqrtf(float)
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
