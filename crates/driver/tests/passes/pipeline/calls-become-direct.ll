; A callback that all callers agree on, a pointer that is never changed and a virtual call are all inlined.
@hook = internal global ptr @twice
@table = internal constant [1 x ptr] [ptr @field]
define internal i32 @twice(i32 %x) {
  %result = shl i32 %x, 1
  ret i32 %result
}
define internal i32 @field(ptr %object) {
  %place = getelementptr i8, ptr %object, i64 8
  %result = load i32, ptr %place
  ret i32 %result
}
define internal i32 @apply(ptr %callback, i32 %x) noinline {
  %result = call i32 %callback(i32 %x)
  ret i32 %result
}
define internal i32 @dispatch(ptr %object) {
  %methods = load ptr, ptr %object
  %method = load ptr, ptr %methods
  %result = call i32 %method(ptr %object)
  ret i32 %result
}
define i32 @caller(i32 %x) {
  %object = alloca { ptr, i32 }
  store ptr @table, ptr %object
  %place = getelementptr i8, ptr %object, i64 8
  store i32 %x, ptr %place
  %a = call i32 @dispatch(ptr %object)
  %hook = load ptr, ptr @hook
  %b = call i32 %hook(i32 %a)
  %c = call i32 @apply(ptr @twice, i32 %b)
  ret i32 %c
}
; expected:
; define internal fastcc i32 @apply(i32 %x) unnamed_addr noinline nounwind willreturn memory(none) {
;   %result = shl i32 %x, 1
;   ret i32 %result
; }
; define i32 @caller(i32 %x) local_unnamed_addr nounwind memory(none) {
;   %b = shl i32 %x, 1
;   %c = tail call fastcc i32 @apply(i32 %b) nounwind memory(none)
;   ret i32 %c
; }
