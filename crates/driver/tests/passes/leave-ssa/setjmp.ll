; passes: leave-ssa<setjmp>
; The sum is live across the call, and so waits in a slot. The slot of the frame stays in the entry.
declare i32 @setjmp(ptr) returns_twice

define i32 @across(ptr %buffer, i32 %x) {
  %sum = add i32 %x, 1
  %again = call i32 @setjmp(ptr %buffer)
  %slot = alloca i32
  store volatile i32 %again, ptr %slot
  ret i32 %sum
}
; expected:
