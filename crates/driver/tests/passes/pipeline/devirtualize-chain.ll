; passes: pipeline
; The second object is known only once the first method has been inlined.
@methods = internal constant [2 x ptr] [ptr @itself, ptr @value]
define internal ptr @itself(ptr %object) {
  ret ptr %object
}
define internal i32 @value(ptr %object) {
  %field = getelementptr i8, ptr %object, i64 8
  %value = load i32, ptr %field
  ret i32 %value
}
define i32 @caller(i32 %x) {
  %object = alloca { ptr, i32 }
  store ptr @methods, ptr %object
  %field = getelementptr i8, ptr %object, i64 8
  store i32 %x, ptr %field
  %table = load ptr, ptr %object
  %first = load ptr, ptr %table
  %next = call ptr %first(ptr %object)
  %next_table = load ptr, ptr %next
  %entry = getelementptr i8, ptr %next_table, i64 8
  %second = load ptr, ptr %entry
  %result = call i32 %second(ptr %next)
  ret i32 %result
}
; expected:
; define i32 @caller(i32 %x) local_unnamed_addr nounwind willreturn memory(none) {
;   ret i32 %x
; }
