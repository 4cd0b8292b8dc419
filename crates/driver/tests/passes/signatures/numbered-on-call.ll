; The call alone names a parameter by its number, so the dead one before that stays.
declare ptr @malloc(i64)
define internal ptr @allocate(ptr %context, i64 %size) {
  %block = call ptr @malloc(i64 %size)
  ret ptr %block
}
define ptr @caller(i64 %size) {
  %block = call ptr @allocate(ptr null, i64 %size) allocsize(1)
  ret ptr %block
}
; expected:
; declare ptr @malloc(i64)
; define internal ptr @allocate(ptr %context, i64 %size) {
;   %block = call ptr @malloc(i64 %size)
;   ret ptr %block
; }
; define ptr @caller(i64 %size) {
;   %block = call ptr @allocate(ptr null, i64 %size) allocsize(1)
;   ret ptr %block
; }
