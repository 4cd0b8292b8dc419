; A pad that only resumes is no reason to invoke.
declare void @risky()
declare i32 @personality(...)
define void @passes_on() personality ptr @personality {
  invoke void @risky() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  br label %out
out:
  resume { ptr, i32 } %e
}
; expected:
; declare void @risky()
; declare i32 @personality(...)
; define void @passes_on() personality ptr @personality {
;   call void @risky()
;   ret void
; }
