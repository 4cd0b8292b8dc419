; A fortified call with nothing to check becomes the plain one. A flag asks for checks of a format that is not known.
@format = private constant [3 x i8] c"%d\00"
declare ptr @__strcpy_chk(ptr, ptr, i64)
declare i32 @__snprintf_chk(ptr, i64, i32, i64, ptr, ...)

define ptr @copy(ptr %to, ptr %from) {
  %result = call ptr @__strcpy_chk(ptr %to, ptr %from, i64 -1)
  ret ptr %result
}

define i32 @print(ptr %to, ptr %unknown, i32 %number) {
  call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %to, i64 8, i32 1, i64 8, ptr %unknown, i32 %number)
  %length = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %to, i64 8, i32 1, i64 8, ptr @format, i32 %number)
  ret i32 %length
}
; expected:
; @format = private constant [3 x i8] c"%d\00"
; declare ptr @__strcpy_chk(ptr, ptr, i64)
; declare i32 @__snprintf_chk(ptr, i64, i32, i64, ptr, ...)
; define ptr @copy(ptr %to, ptr %from) {
;   %result = call ptr @strcpy(ptr %to, ptr %from)
;   ret ptr %result
; }
; define i32 @print(ptr %to, ptr %unknown, i32 %number) {
;   %1 = call i32 (ptr, i64, i32, i64, ptr, ...) @__snprintf_chk(ptr %to, i64 8, i32 1, i64 8, ptr %unknown, i32 %number)
;   %length = call i32 (ptr, i64, ptr, ...) @snprintf(ptr %to, i64 8, ptr @format, i32 %number)
;   ret i32 %length
; }
; declare ptr @strcpy(ptr, ptr)
; declare i32 @snprintf(ptr, i64, ptr, ...)
