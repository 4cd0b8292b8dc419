; passes: tailcallelim<mark>
declare i32 @callee(ptr)
declare void @keep(ptr)
declare i32 @setjmp(ptr) returns_twice
; Only the call that runs before the slot is given away is marked.
define i32 @exposed_on_one_path(i1 %early, ptr %p) {
  %slot = alloca i32
  br i1 %early, label %first, label %second
first:
  %a = call i32 @callee(ptr %p)
  br label %done
second:
  call void @keep(ptr %slot)
  %b = call i32 @callee(ptr %p)
  br label %done
done:
  %result = phi i32 [ %a, %first ], [ %b, %second ]
  ret i32 %result
}
define i32 @passes_its_copy(ptr byval(i64) %copy) {
  %inside = getelementptr i8, ptr %copy, i64 4
  %result = call i32 @callee(ptr captures(none) %inside)
  ret i32 %result
}
define i32 @may_be_jumped_to(ptr %buffer) {
  %again = call i32 @setjmp(ptr %buffer)
  %result = call i32 @callee(ptr %buffer)
  ret i32 %result
}
; expected:
; declare i32 @callee(ptr)
; declare void @keep(ptr)
; declare i32 @setjmp(ptr) returns_twice
; define i32 @exposed_on_one_path(i1 %early, ptr %p) {
;   %slot = alloca i32, align 4
;   br i1 %early, label %first, label %second
; first:
;   %a = tail call i32 @callee(ptr %p)
;   br label %done
; second:
;   call void @keep(ptr %slot)
;   %b = call i32 @callee(ptr %p)
;   br label %done
; done:
;   %result = phi i32 [ %a, %first ], [ %b, %second ]
;   ret i32 %result
; }
; define i32 @passes_its_copy(ptr byval(i64) %copy) {
;   %inside = getelementptr i8, ptr %copy, i64 4
;   %result = call i32 @callee(ptr captures(none) %inside)
;   ret i32 %result
; }
; define i32 @may_be_jumped_to(ptr %buffer) {
;   %again = call i32 @setjmp(ptr %buffer)
;   %result = call i32 @callee(ptr %buffer)
;   ret i32 %result
; }
