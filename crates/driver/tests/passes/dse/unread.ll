; passes: inferattrs,load-pre,dse
declare ptr @malloc(i64)
declare ptr @calloc(i64, i64)
declare void @free(ptr)
define i32 @boxed(i32 %x) {
entry:
  %p = call ptr @malloc(i64 4)
  %failed = icmp eq ptr %p, null
  br i1 %failed, label %exit, label %use
use:
  store i32 %x, ptr %p
  %v = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %v
exit:
  ret i32 0
}
define i32 @zeroed() {
  %p = call ptr @calloc(i64 1, i64 4)
  %v = load i32, ptr %p
  call void @free(ptr %p)
  ret i32 %v
}
define void @handed_out(ptr %out) {
  %p = call ptr @malloc(i64 4)
  store ptr %p, ptr %out
  ret void
}
; expected:
; declare noalias ptr @malloc(i64) nounwind willreturn allockind("alloc,uninitialized") memory(inaccessiblemem: readwrite, errnomem: write) #0
; declare noalias ptr @calloc(i64, i64) nounwind willreturn allockind("alloc,zeroed") memory(inaccessiblemem: readwrite, errnomem: write) #0
; declare void @free(ptr allocptr captures(none)) nounwind willreturn allockind("free") memory(argmem: readwrite, inaccessiblemem: readwrite, errnomem: write) #0
; define i32 @boxed(i32 %x) {
; entry:
;   br i1 false, label %exit, label %use
; exit:
;   ret i32 0
; use:
;   ret i32 %x
; }
; define i32 @zeroed() {
;   ret i32 0
; }
; define void @handed_out(ptr %out) {
;   %p = call ptr @malloc(i64 4)
;   store ptr %p, ptr %out, align 8
;   ret void
; }
; attributes #0 = { "alloc-family"="malloc" }
