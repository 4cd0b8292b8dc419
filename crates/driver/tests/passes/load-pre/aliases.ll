declare void @keep(ptr)
declare void @unknown()
declare void @peek(ptr readonly captures(address, read_provenance))
declare i32 @setjmp(ptr) returns_twice
declare noalias ptr @fresh()
; The slot escapes only after the first call.
define i32 @before_escape() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @unknown()
  %known = load i32, ptr %slot
  call void @keep(ptr %slot)
  store i32 2, ptr %slot
  call void @unknown()
  %lost = load i32, ptr %slot
  %sum = add i32 %known, %lost
  ret i32 %sum
}
; Nobody has the right to write it.
define i32 @lent_for_reading() {
  %slot = alloca i32
  store i32 1, ptr %slot
  call void @peek(ptr %slot)
  call void @unknown()
  %v = load i32, ptr %slot
  ret i32 %v
}
; A select leads into one of two other objects.
define i32 @points_to(ptr noalias %a, ptr noalias %b, ptr noalias %c, i1 %which) {
  store i32 1, ptr %a
  %either = select i1 %which, ptr %b, ptr %c
  store i32 2, ptr %either
  %known = load i32, ptr %a
  store i32 3, ptr %b
  store i32 4, ptr %either
  %lost = load i32, ptr %b
  %sum = add i32 %known, %lost
  ret i32 %sum
}
; Different fields of any two elements, and a table after a counter.
define i32 @fields(ptr %p, i64 %i, i64 %j, i8 %k) {
  %first = getelementptr inbounds { i32, i32, i32 }, ptr %p, i64 %i, i32 0
  %second = getelementptr inbounds { i32, i32, i32 }, ptr %p, i64 %j, i32 1
  store i32 1, ptr %first
  store i32 2, ptr %second
  %a = load i32, ptr %first
  store i32 5, ptr %p
  %wide = zext i8 %k to i64
  %cell = getelementptr { i32, [256 x i8] }, ptr %p, i64 0, i32 1, i64 %wide
  store i8 0, ptr %cell
  %b = load i32, ptr %p
  %sum = add i32 %a, %b
  ret i32 %sum
}
; Control may come back to `setjmp` after later writes.
define i32 @returns_twice(ptr %buffer) {
  %p = call ptr @fresh()
  store i32 1, ptr %p
  %again = call i32 @setjmp(ptr %buffer)
  %v = load i32, ptr %p
  store i32 2, ptr %p
  call void @unknown()
  ret i32 %v
}
; expected:
; declare void @keep(ptr)
; declare void @unknown()
; declare void @peek(ptr readonly captures(address, read_provenance))
; declare i32 @setjmp(ptr) returns_twice
; declare noalias ptr @fresh()
; define i32 @before_escape() {
;   %slot = alloca i32, align 4
;   store i32 1, ptr %slot, align 4
;   call void @unknown()
;   call void @keep(ptr %slot)
;   store i32 2, ptr %slot, align 4
;   call void @unknown()
;   %lost = load i32, ptr %slot, align 4
;   %sum = add i32 1, %lost
;   ret i32 %sum
; }
; define i32 @lent_for_reading() {
;   %slot = alloca i32, align 4
;   store i32 1, ptr %slot, align 4
;   call void @peek(ptr %slot)
;   call void @unknown()
;   ret i32 1
; }
; define i32 @points_to(ptr noalias %a, ptr noalias %b, ptr noalias %c, i1 %which) {
;   store i32 1, ptr %a, align 4
;   %either = select i1 %which, ptr %b, ptr %c
;   store i32 2, ptr %either, align 4
;   store i32 3, ptr %b, align 4
;   store i32 4, ptr %either, align 4
;   %lost = load i32, ptr %b, align 4
;   %sum = add i32 1, %lost
;   ret i32 %sum
; }
; define i32 @fields(ptr %p, i64 %i, i64 %j, i8 %k) {
;   %first = getelementptr inbounds [12 x i8], ptr %p, i64 %i
;   %second = getelementptr inbounds [12 x i8], ptr %p, i64 %j, i64 4
;   store i32 1, ptr %first, align 4
;   store i32 2, ptr %second, align 4
;   store i32 5, ptr %p, align 4
;   %wide = zext i8 %k to i64
;   %cell = getelementptr [1 x i8], ptr %p, i64 %wide, i64 4
;   store i8 0, ptr %cell, align 1
;   %sum = add i32 1, 5
;   ret i32 %sum
; }
; define i32 @returns_twice(ptr %buffer) {
;   %p = call ptr @fresh()
;   store i32 1, ptr %p, align 4
;   %again = call i32 @setjmp(ptr %buffer)
;   %v = load i32, ptr %p, align 4
;   store i32 2, ptr %p, align 4
;   call void @unknown()
;   ret i32 %v
; }
