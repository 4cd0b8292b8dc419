; Inlining makes the callback a direct call, which is inlined in turn, and the slot dissolves.
define internal i32 @apply(ptr %f, ptr %x) {
  %r = call i32 %f(ptr %x)
  ret i32 %r
}
define i32 @caller(i32 %x) {
  %slot = alloca i32
  store i32 %x, ptr %slot
  %r = call i32 @apply(ptr @low_nibble, ptr %slot)
  %big = icmp ugt i32 %r, 15
  %result = select i1 %big, i32 -1, i32 %r
  ret i32 %result
}
define internal i32 @low_nibble(ptr %p) {
  %x = load i32, ptr %p
  %r = and i32 %x, 15
  ret i32 %r
}
; expected:
; define i32 @caller(i32 %x) local_unnamed_addr nounwind willreturn memory(none) {
;   %r = and i32 %x, 15
;   ret i32 %r
; }
