; The cleanup runs only if the search finds the caller's handler, so the callee must not count as nounwind.
declare void @risky()
declare void @exit(i32) noreturn nounwind
declare i32 @personality(...)
define void @callee() noinline personality ptr @personality {
  invoke void @risky() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @exit(i32 0)
  unreachable
}
define i32 @caller() personality ptr @personality {
  invoke void @callee() to label %fine unwind label %caught
fine:
  ret i32 0
caught:
  %e = landingpad { ptr, i32 } catch ptr null
  ret i32 1
}
; expected:
; declare void @risky()
; declare void @exit(i32) noreturn nounwind
; declare i32 @personality(...)
; define void @callee() noinline personality ptr @personality {
;   invoke void @risky() to label %done unwind label %pad
; done:
;   ret void
; pad:
;   %e = landingpad { ptr, i32 } cleanup
;   call void @exit(i32 0)
;   unreachable
; }
; define i32 @caller() personality ptr @personality {
;   invoke void @callee() to label %fine unwind label %caught
; fine:
;   ret i32 0
; caught:
;   %e = landingpad { ptr, i32 } catch ptr null
;   ret i32 1
; }
