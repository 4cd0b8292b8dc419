; A square may set errno unless its call says otherwise, and a declaration with other types is not the library's.
@text = private constant [6 x i8] c"ab.cd\00"
@dot = private constant [2 x i8] c".\00"
declare double @pow(double, double)
declare ptr @strstr(ptr, ptr)
declare i64 @strcspn(ptr, ptr)
declare i32 @strlen(ptr)
declare i32 @isdigit(i32)

define double @squares(double %x) {
  %reported = call double @pow(double %x, double 2.0)
  %quiet = call double @pow(double %reported, double 2.0) memory(none)
  ret double %quiet
}

define ptr @search() {
  %found = call ptr @strstr(ptr @text, ptr @dot)
  ret ptr %found
}

define i64 @span() {
  %length = call i64 @strcspn(ptr @text, ptr @dot)
  ret i64 %length
}

define i32 @narrow() {
  %length = call i32 @strlen(ptr @text)
  ret i32 %length
}

define i32 @digit(i32 %character) {
  %is = call i32 @isdigit(i32 %character)
  ret i32 %is
}
; expected:
; @text = private constant [6 x i8] c"ab.cd\00"
; @dot = private constant [2 x i8] c".\00"
; declare double @pow(double, double)
; declare ptr @strstr(ptr, ptr)
; declare i64 @strcspn(ptr, ptr)
; declare i32 @strlen(ptr)
; declare i32 @isdigit(i32)
; define double @squares(double %x) {
;   %reported = call double @pow(double %x, double 2.000000e+00)
;   %quiet = fmul double %reported, %reported
;   ret double %quiet
; }
; define ptr @search() {
;   ret ptr getelementptr (i8, ptr @text, i64 2)
; }
; define i64 @span() {
;   ret i64 2
; }
; define i32 @narrow() {
;   %length = call i32 @strlen(ptr @text)
;   ret i32 %length
; }
; define i32 @digit(i32 %character) {
;   %1 = add i32 %character, -48
;   %2 = icmp ult i32 %1, 10
;   %is = zext i1 %2 to i32
;   ret i32 %is
; }
