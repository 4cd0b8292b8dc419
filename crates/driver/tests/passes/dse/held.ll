; An allocation that is stored in one that escapes must stay.
declare noalias ptr @malloc(i64) nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite) "alloc-family"="malloc"
define ptr @outer_escapes() {
  %inner = call ptr @malloc(i64 8)
  %outer = call ptr @malloc(i64 8)
  store ptr %inner, ptr %outer
  ret ptr %outer
}
define ptr @inner_escapes() {
  %inner = call ptr @malloc(i64 8)
  %outer = call ptr @malloc(i64 8)
  store ptr %inner, ptr %outer
  ret ptr %inner
}
; expected:
; declare noalias ptr @malloc(i64) nounwind willreturn allockind("alloc,uninitialized") allocsize(0) memory(inaccessiblemem: readwrite) #0
; define ptr @outer_escapes() {
;   %inner = call ptr @malloc(i64 8)
;   %outer = call ptr @malloc(i64 8)
;   store ptr %inner, ptr %outer, align 8
;   ret ptr %outer
; }
; define ptr @inner_escapes() {
;   %inner = call ptr @malloc(i64 8)
;   ret ptr %inner
; }
; attributes #0 = { "alloc-family"="malloc" }
