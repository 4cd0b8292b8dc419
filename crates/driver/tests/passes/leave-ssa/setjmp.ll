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
; declare i32 @setjmp(ptr) returns_twice
; define i32 @across(ptr %buffer, i32 %x) {
;   %1 = alloca i32, align 4
;   %sum = add i32 %x, 1
;   %slot = alloca i32, align 4
;   store volatile i32 %sum, ptr %1, align 4
;   %again = call i32 @setjmp(ptr %buffer)
;   br label %2
; 2:
;   %3 = load volatile i32, ptr %1, align 4
;   store volatile i32 %again, ptr %slot, align 4
;   ret i32 %3
; }
