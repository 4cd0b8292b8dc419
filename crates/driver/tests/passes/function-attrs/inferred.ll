; passes: inline,function-attrs
@count = global i32 0
@kept = global ptr null
define i32 @reads(ptr %p) noinline {
  %v = load i32, ptr %p
  ret i32 %v
}
define void @writes_and_keeps(ptr %p, ptr %q) noinline {
  %v = call i32 @reads(ptr @count)
  store i32 %v, ptr %p
  store ptr %q, ptr @kept
  ret void
}
; A recursion need not end, but it writes nothing.
define i64 @length(ptr %s) noinline {
entry:
  %c = load i8, ptr %s
  %end = icmp eq i8 %c, 0
  br i1 %end, label %done, label %more
more:
  %rest = getelementptr i8, ptr %s, i64 1
  %n = call i64 @length(ptr %rest)
  %sum = add i64 %n, 1
  ret i64 %sum
done:
  ret i64 0
}
define i64 @measures(ptr %s) {
  %n = call i64 @length(ptr %s)
  ret i64 %n
}
define i32 @seven(i32 %x) noinline {
  ret i32 7
}
; Another module's copy may differ.
define linkonce_odr i32 @replaceable() noinline {
  ret i32 7
}
define i32 @calls() {
  %a = call i32 @seven(i32 1)
  %b = call i32 @replaceable()
  %sum = add i32 %a, %b
  ret i32 %sum
}
; expected:
; @count = global i32 0
; @kept = global ptr null
; define i32 @reads(ptr readonly captures(none) %p) noinline nounwind willreturn memory(argmem: read) {
;   %v = load i32, ptr %p, align 4
;   ret i32 %v
; }
; define void @writes_and_keeps(ptr writeonly captures(none) %p, ptr %q) noinline nounwind willreturn memory(readwrite, argmem: write, inaccessiblemem: none) {
;   %v = call i32 @reads(ptr readonly captures(none) @count) nounwind willreturn memory(argmem: read)
;   store i32 %v, ptr %p, align 4
;   store ptr %q, ptr @kept, align 8
;   ret void
; }
; define i64 @length(ptr readonly captures(none) %s) noinline nounwind memory(read, inaccessiblemem: none) {
; entry:
;   %c = load i8, ptr %s, align 1
;   %end = icmp eq i8 %c, 0
;   br i1 %end, label %done, label %more
; done:
;   ret i64 0
; more:
;   %rest = getelementptr i8, ptr %s, i64 1
;   %n = call i64 @length(ptr %rest)
;   %sum = add i64 %n, 1
;   ret i64 %sum
; }
; define i64 @measures(ptr readonly captures(none) %s) nounwind memory(read, inaccessiblemem: none) {
;   %n = call i64 @length(ptr readonly captures(none) %s) nounwind memory(read, inaccessiblemem: none)
;   ret i64 %n
; }
; define i32 @seven(i32 %x) noinline nounwind willreturn memory(none) {
;   ret i32 7
; }
; define linkonce_odr i32 @replaceable() noinline {
;   ret i32 7
; }
; define i32 @calls() {
;   %b = call i32 @replaceable()
;   %sum = add i32 7, %b
;   ret i32 %sum
; }
