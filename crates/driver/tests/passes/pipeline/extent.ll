; `grow` writes only the first 16 bytes, so the length after them is not loaded again. `wander` may write anywhere.
define void @grow(ptr %vector) noinline {
  %capacity = getelementptr i8, ptr %vector, i64 8
  store i64 64, ptr %capacity
  store ptr null, ptr %vector
  ret void
}
define void @wander(ptr %vector, i64 %at) noinline {
  %place = getelementptr i8, ptr %vector, i64 %at
  store i8 0, ptr %place
  ret void
}
define i64 @lengths(ptr %vector, i64 %at) {
  %field = getelementptr i8, ptr %vector, i64 16
  %before = load i64, ptr %field
  call void @grow(ptr %vector)
  %after = load i64, ptr %field
  call void @wander(ptr %vector, i64 %at)
  %last = load i64, ptr %field
  %same = sub i64 %after, %before
  %result = add i64 %same, %last
  ret i64 %result
}
; expected:
; define void @grow(ptr writeonly captures(none) %vector) local_unnamed_addr noinline nounwind willreturn memory(argmem: write) {
;   %capacity = getelementptr i8, ptr %vector, i64 8
;   store i64 64, ptr %capacity, align 8
;   store ptr null, ptr %vector, align 8
;   ret void
; }
; define void @wander(ptr writeonly captures(none) %vector, i64 %at) local_unnamed_addr noinline nounwind willreturn memory(argmem: write) {
;   %place = getelementptr i8, ptr %vector, i64 %at
;   store i8 0, ptr %place, align 1
;   ret void
; }
; define i64 @lengths(ptr captures(none) %vector, i64 %at) local_unnamed_addr nounwind willreturn memory(argmem: readwrite) {
;   %field = getelementptr i8, ptr %vector, i64 16
;   call void @grow(ptr writeonly captures(none) "midge.extent"="16" %vector) nounwind willreturn memory(argmem: write)
;   call void @wander(ptr writeonly captures(none) %vector, i64 %at) nounwind willreturn memory(argmem: write)
;   %last = load i64, ptr %field, align 8
;   ret i64 %last
; }
