declare void @work()
define internal i32 @loads_first(ptr %pair) {
  %second = getelementptr i8, ptr %pair, i64 4
  %a = load i32, ptr %second
  %b = load i32, ptr %pair
  call void @work()
  %sum = sub i32 %a, %b
  ret i32 %sum
}
define internal i32 @unaliased(ptr noalias align 4 dereferenceable(4) %p) {
  call void @work()
  %a = load i32, ptr %p
  ret i32 %a
}
; The call may change what is loaded.
define internal i32 @loads_late(ptr align 4 dereferenceable(4) %p) {
  call void @work()
  %a = load i32, ptr %p
  ret i32 %a
}
; The pointer may be bad when it is not needed.
define internal i32 @loads_sometimes(ptr %p, i1 %c) {
  br i1 %c, label %load, label %skip
load:
  %a = load i32, ptr %p
  ret i32 %a
skip:
  ret i32 0
}
define i32 @caller(ptr %p, ptr noalias %q, i1 %c) {
  %a = call i32 @loads_first(ptr %p)
  %b = call i32 @unaliased(ptr %q)
  %d = call i32 @loads_late(ptr %p)
  %e = call i32 @loads_sometimes(ptr %p, i1 %c)
  %ab = add i32 %a, %b
  %de = add i32 %d, %e
  %result = add i32 %ab, %de
  ret i32 %result
}
; expected:
; declare void @work()
; define internal fastcc i32 @loads_first(i32 %0, i32 %1) {
;   %second = getelementptr i8, ptr poison, i64 4
;   call void @work()
;   %sum = sub i32 %1, %0
;   ret i32 %sum
; }
; define internal fastcc i32 @unaliased(i32 %0) {
;   call void @work()
;   ret i32 %0
; }
; define internal fastcc i32 @loads_late(ptr align 4 dereferenceable(4) %p) {
;   call void @work()
;   %a = load i32, ptr %p, align 4
;   ret i32 %a
; }
; define internal fastcc i32 @loads_sometimes(ptr %p, i1 %c) {
;   br i1 %c, label %load, label %skip
; load:
;   %a = load i32, ptr %p, align 4
;   ret i32 %a
; skip:
;   ret i32 0
; }
; define i32 @caller(ptr %p, ptr noalias %q, i1 %c) {
;   %1 = load i32, ptr %p, align 4
;   %2 = getelementptr i8, ptr %p, i64 4
;   %3 = load i32, ptr %2, align 4
;   %a = call fastcc i32 @loads_first(i32 %1, i32 %3)
;   %4 = load i32, ptr %q, align 4
;   %b = call fastcc i32 @unaliased(i32 %4)
;   %d = call fastcc i32 @loads_late(ptr %p)
;   %e = call fastcc i32 @loads_sometimes(ptr %p, i1 %c)
;   %ab = add i32 %a, %b
;   %de = add i32 %d, %e
;   %result = add i32 %ab, %de
;   ret i32 %result
; }
