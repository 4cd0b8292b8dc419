declare void @may_throw() memory(none)
define void @on_both_ways(ptr %p, i1 %c) {
entry:
  store i32 1, ptr %p
  br i1 %c, label %left, label %right
left:
  store i32 2, ptr %p
  ret void
right:
  store i64 3, ptr %p
  ret void
}
define i32 @may_be_read(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i32, ptr %q
  store i32 2, ptr %p
  ret i32 %v
}
define void @seen_by_handler(ptr noalias %p) {
  store i32 1, ptr %p
  call void @may_throw()
  store i32 2, ptr %p
  ret void
}
define void @published(ptr %p, ptr noalias %flag) {
  store i32 1, ptr %p
  store atomic i32 1, ptr %flag release, align 4
  store i32 2, ptr %p
  ret void
}
define void @moved_within(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 4
  store i32 1, ptr %second
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %second, i64 16, i1 false)
  ret void
}
; expected:
; declare void @may_throw() memory(none)
; define void @on_both_ways(ptr %p, i1 %c) {
; entry:
;   br i1 %c, label %left, label %right
; left:
;   store i32 2, ptr %p, align 4
;   ret void
; right:
;   store i64 3, ptr %p, align 8
;   ret void
; }
; define i32 @may_be_read(ptr %p, ptr %q) {
;   store i32 1, ptr %p, align 4
;   %v = load i32, ptr %q, align 4
;   store i32 2, ptr %p, align 4
;   ret i32 %v
; }
; define void @seen_by_handler(ptr noalias %p) {
;   store i32 1, ptr %p, align 4
;   call void @may_throw()
;   store i32 2, ptr %p, align 4
;   ret void
; }
; define void @published(ptr %p, ptr noalias %flag) {
;   store i32 1, ptr %p, align 4
;   store atomic i32 1, ptr %flag release, align 4
;   store i32 2, ptr %p, align 4
;   ret void
; }
; define void @moved_within(ptr %p) {
;   %second = getelementptr i8, ptr %p, i64 4
;   store i32 1, ptr %second, align 4
;   call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %second, i64 16, i1 false)
;   ret void
; }
; declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
