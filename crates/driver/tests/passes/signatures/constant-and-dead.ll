@total = global i32 0
; %step is constant through the recursion, %unused only goes round it, and so does the result.
define internal i32 @count(i32 %n, i32 %step, i32 returned %unused, ptr %to) memory(argmem: readwrite) {
  store i32 %step, ptr %to
  %end = icmp eq i32 %n, 0
  br i1 %end, label %done, label %more
more:
  %less = lshr i32 %n, 1
  %inner = call i32 @count(i32 %less, i32 %step, i32 %unused, ptr %to)
  ret i32 %inner
done:
  ret i32 %unused
}
declare i32 @__gxx_personality_v0(...)
define void @caller(i32 %x) personality ptr @__gxx_personality_v0 {
  %a = call i32 @count(i32 %x, i32 3, i32 1, ptr @total)
  %b = invoke i32 @count(i32 9, i32 3, i32 %a, ptr @total) to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
; expected:
; @total = global i32 0
; define internal fastcc void @count(i32 %n) memory(readwrite, inaccessiblemem: none, errnomem: none, target_mem0: none, target_mem1: none) {
;   store i32 3, ptr @total, align 4
;   %end = icmp eq i32 %n, 0
;   br i1 %end, label %done, label %more
; done:
;   ret void
; more:
;   %less = lshr i32 %n, 1
;   call fastcc void @count(i32 %less)
;   ret void
; }
; declare i32 @__gxx_personality_v0(...)
; define void @caller(i32 %x) personality ptr @__gxx_personality_v0 {
;   call fastcc void @count(i32 %x)
;   invoke fastcc void @count(i32 9) to label %done unwind label %pad
; done:
;   ret void
; pad:
;   %e = landingpad { ptr, i32 } cleanup
;   resume { ptr, i32 } %e
; }
