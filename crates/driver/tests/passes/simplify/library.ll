@word = private constant [5 x i8] c"abca\00"
@other = private constant [5 x i8] c"abd\00\00"
@empty = private constant [1 x i8] zeroinitializer
@unterminated = private constant [2 x i8] c"ab"
@changeable = global [2 x i8] c"a\00"
declare i64 @strlen(ptr)
declare i32 @strcmp(ptr, ptr)
declare i32 @strncmp(ptr, ptr, i64)
declare i32 @memcmp(ptr, ptr, i64)
declare ptr @strrchr(ptr, i32)
declare ptr @stpcpy(ptr, ptr)
declare ptr @memset(ptr, i32, i64)
declare void @use(...)
define void @folded(ptr %p, i1 %c) {
  %either = select i1 %c, ptr @word, ptr @other
  %length = call i64 @strlen(ptr %either)
  %order = call i32 @strcmp(ptr @word, ptr @other)
  %less = icmp slt i32 %order, 0
  %prefix = call i32 @strncmp(ptr @word, ptr @other, i64 2)
  %bytes = call i32 @memcmp(ptr @word, ptr @other, i64 2)
  %last = call ptr @strrchr(ptr @word, i32 97)
  %end = call ptr @stpcpy(ptr %p, ptr @word)
  %same = call ptr @memset(ptr %p, i32 257, i64 3)
  %first = call i32 @strcmp(ptr %p, ptr @empty)
  %is_empty = icmp eq i32 %first, 0
  call void (...) @use(i64 %length, i1 %less, i32 %prefix, i32 %bytes, ptr %last, ptr %end, ptr %same, i1 %is_empty)
  ret void
}
define void @kept() {
  %a = call i64 @strlen(ptr @unterminated)
  %b = call i64 @strlen(ptr @changeable)
  %c = call i64 @strlen(ptr @word) nobuiltin
  call void (...) @use(i64 %a, i64 %b, i64 %c)
  ret void
}
define i64 @freestanding() "no-builtins" {
  %length = call i64 @strlen(ptr @word)
  ret i64 %length
}
; expected:
; @word = private constant [5 x i8] c"abca\00"
; @other = private constant [5 x i8] c"abd\00\00"
; @empty = private constant [1 x i8] zeroinitializer
; @unterminated = private constant [2 x i8] c"ab"
; @changeable = global [2 x i8] c"a\00"
; declare i64 @strlen(ptr)
; declare i32 @strcmp(ptr, ptr)
; declare i32 @strncmp(ptr, ptr, i64)
; declare i32 @memcmp(ptr, ptr, i64)
; declare ptr @strrchr(ptr, i32)
; declare ptr @stpcpy(ptr, ptr)
; declare ptr @memset(ptr, i32, i64)
; declare void @use(...)
; define void @folded(ptr %p, i1 %c) {
;   %either = select i1 %c, ptr @word, ptr @other
;   %length = select i1 %c, i64 4, i64 3
;   call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @word, i64 5, i1 false)
;   %end = getelementptr i8, ptr %p, i64 4
;   call void @llvm.memset.p0.i64(ptr %p, i8 1, i64 3, i1 false)
;   %1 = load i8, ptr %p, align 1
;   %first = zext i8 %1 to i32
;   %is_empty = icmp eq i8 %1, 0
;   call void (...) @use(i64 %length, i1 true, i32 0, i32 0, ptr getelementptr (i8, ptr @word, i64 3), ptr %end, ptr %p, i1 %is_empty)
;   ret void
; }
; define void @kept() {
;   %a = call i64 @strlen(ptr @unterminated)
;   %b = call i64 @strlen(ptr @changeable)
;   %c = call i64 @strlen(ptr @word) nobuiltin
;   call void (...) @use(i64 %a, i64 %b, i64 %c)
;   ret void
; }
; define i64 @freestanding() #0 {
;   %length = call i64 @strlen(ptr @word)
;   ret i64 %length
; }
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
; attributes #0 = { "no-builtins" }
