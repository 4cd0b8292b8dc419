; passes: tail-merge<blocks>
declare void @work(i32)
declare void @release(ptr)
declare void @fail(i32) noreturn
declare i32 @__gxx_personality_v0(...)
; The pads merge once the blocks after them have.
define void @pads(ptr %p) personality ptr @__gxx_personality_v0 {
  invoke void @work(i32 1) to label %second unwind label %pad1
second:
  invoke void @work(i32 2) to label %done unwind label %pad2
done:
  ret void
pad1:
  %e1 = landingpad { ptr, i32 } cleanup
  call void @release(ptr %p)
  resume { ptr, i32 } %e1
pad2:
  %e2 = landingpad { ptr, i32 } cleanup
  call void @release(ptr %p)
  resume { ptr, i32 } %e2
}
; Only two of the three failures are the same, and only one of those promises `nsw`.
define void @failures(i2 %way, i32 %x) {
  switch i2 %way, label %a [ i2 1, label %b  i2 2, label %c ]
a:
  %xa = add nsw i32 %x, 1
  call void @fail(i32 %xa)
  unreachable
b:
  %xb = add i32 %x, 1
  call void @fail(i32 %xb)
  unreachable
c:
  %xc = add i32 %x, 2
  call void @fail(i32 %xc)
  unreachable
}
define i32 @different_sources(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @work(i32 1)
  br label %done
b:
  call void @work(i32 1)
  br label %done
done:
  %result = phi i32 [ 1, %a ], [ 2, %b ]
  ret i32 %result
}
define void @asked_not_to(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @fail(i32 1) nomerge
  unreachable
b:
  call void @fail(i32 1) nomerge
  unreachable
}
; expected:
; declare void @work(i32)
; declare void @release(ptr)
; declare void @fail(i32) noreturn
; declare i32 @__gxx_personality_v0(...)
; define void @pads(ptr %p) personality ptr @__gxx_personality_v0 {
;   invoke void @work(i32 1) to label %second unwind label %pad1
; second:
;   invoke void @work(i32 2) to label %done unwind label %pad1
; done:
;   ret void
; pad1:
;   %e1 = landingpad { ptr, i32 } cleanup
;   call void @release(ptr %p)
;   resume { ptr, i32 } %e1
; }
; define void @failures(i2 %way, i32 %x) {
;   switch i2 %way, label %b [
;     i2 1, label %b
;     i2 -2, label %c
;   ]
; b:
;   %xb = add i32 %x, 1
;   call void @fail(i32 %xb)
;   unreachable
; c:
;   %xc = add i32 %x, 2
;   call void @fail(i32 %xc)
;   unreachable
; }
; define i32 @different_sources(i1 %c) {
;   br i1 %c, label %a, label %b
; a:
;   call void @work(i32 1)
;   br label %done
; b:
;   call void @work(i32 1)
;   br label %done
; done:
;   %result = phi i32 [ 1, %a ], [ 2, %b ]
;   ret i32 %result
; }
; define void @asked_not_to(i1 %c) {
;   br i1 %c, label %a, label %b
; a:
;   call void @fail(i32 1) nomerge
;   unreachable
; b:
;   call void @fail(i32 1) nomerge
;   unreachable
; }
