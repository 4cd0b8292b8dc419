; passes: sroa<heap>,simplify,simplifycfg,dce
; The program handles a failure of `malloc`, which must not come to light only after it has printed.
declare noalias ptr @malloc(i64) nounwind allockind("alloc,uninitialized") allocsize(0) "alloc-family"="malloc"
declare void @print() nounwind
define ptr @handled(i1 %keeps) {
  %object = call ptr @malloc(i64 8)
  %failed = icmp eq ptr %object, null
  br i1 %failed, label %none, label %granted
granted:
  store i64 1, ptr %object
  call void @print()
  br i1 %keeps, label %keep, label %none
keep:
  ret ptr %object
none:
  ret ptr null
}
; expected:
; declare noalias ptr @malloc(i64) nounwind allockind("alloc,uninitialized") allocsize(0) #0
; declare void @print() nounwind
; define ptr @handled(i1 %keeps) {
;   %object = call ptr @malloc(i64 8)
;   %failed = icmp eq ptr %object, null
;   br i1 %failed, label %none, label %granted
; granted:
;   store i64 1, ptr %object, align 8
;   call void @print()
;   br i1 %keeps, label %keep, label %none
; keep:
;   ret ptr %object
; none:
;   ret ptr null
; }
; attributes #0 = { "alloc-family"="malloc" }
