target triple = "x86_64-unknown-linux-gnu"
@line = private constant [4 x i8] c"hi\0A\00"
@string_line = private constant [4 x i8] c"%s\0A\00"
@percent = private constant [4 x i8] c"%%\0A\00"
@stdout = external global ptr
declare i32 @printf(ptr, ...)
declare i32 @fprintf(ptr, ptr, ...)
declare i32 @memcmp(ptr, ptr, i64)
; The last two stay: one has a conversion, and the other's result is used.
define i32 @print() {
  call i32 (ptr, ...) @printf(ptr @line)
  call i32 (ptr, ...) @printf(ptr @string_line, ptr @line)
  %stream = load ptr, ptr @stdout
  call i32 (ptr, ptr, ...) @fprintf(ptr %stream, ptr @line)
  call i32 (ptr, ...) @printf(ptr @percent)
  %count = call i32 (ptr, ...) @printf(ptr @line)
  ret i32 %count
}
define void @without_puts() "no-builtin-puts" {
  call i32 (ptr, ...) @printf(ptr @line)
  ret void
}
define i1 @compare(ptr %p, ptr %q, i64 %n) {
  %a = call i32 @memcmp(ptr %p, ptr %q, i64 %n)
  %equal = icmp eq i32 %a, 0
  %b = call i32 @memcmp(ptr %p, ptr %q, i64 4)
  %differs = icmp ne i32 %b, 0
  %c = call i32 @memcmp(ptr %p, ptr %q, i64 8)
  %less = icmp slt i32 %c, 0
  %result = select i1 %equal, i1 %differs, i1 %less
  ret i1 %result
}
; expected:
; @line = private constant [4 x i8] c"hi\0A\00"
; @string_line = private constant [4 x i8] c"%s\0A\00"
; @percent = private constant [4 x i8] c"%%\0A\00"
; @stdout = external global ptr
; declare i32 @printf(ptr, ...)
; declare i32 @fprintf(ptr, ptr, ...)
; declare i32 @memcmp(ptr, ptr, i64)
; define i32 @print() {
;   %1 = call i32 @puts(ptr @constant.0)
;   %2 = call i32 @puts(ptr @line)
;   %stream = load ptr, ptr @stdout, align 8
;   %3 = call i64 @fwrite(ptr @line, i64 3, i64 1, ptr %stream)
;   %4 = call i32 (ptr, ...) @printf(ptr @percent)
;   %count = call i32 (ptr, ...) @printf(ptr @line)
;   ret i32 %count
; }
; define void @without_puts() #0 {
;   %1 = call i32 (ptr, ...) @printf(ptr @line)
;   ret void
; }
; define i1 @compare(ptr %p, ptr %q, i64 %n) {
;   %a = call i32 @bcmp(ptr %p, ptr %q, i64 %n)
;   %equal = icmp eq i32 %a, 0
;   %1 = load i32, ptr %p, align 1
;   %2 = load i32, ptr %q, align 1
;   %3 = icmp ne i32 %1, %2
;   %b = zext i1 %3 to i32
;   %differs = icmp ne i32 %b, 0
;   %c = call i32 @memcmp(ptr %p, ptr %q, i64 8)
;   %less = icmp slt i32 %c, 0
;   %result = select i1 %equal, i1 %differs, i1 %less
;   ret i1 %result
; }
; declare i32 @puts(ptr)
; @constant.0 = private unnamed_addr constant [3 x i8] c"hi\00", align 1
; declare i64 @fwrite(ptr, i64, i64, ptr)
; declare i32 @bcmp(ptr, ptr, i64)
; attributes #0 = { "no-builtin-puts" }
