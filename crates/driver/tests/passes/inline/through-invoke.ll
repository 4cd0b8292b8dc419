; passes: inline,globaldce
; The callee's call now unwinds to the caller's pad, its own pad takes on the caller's clause, and its resume
; becomes a jump to the handler.
declare void @risky()
declare void @clean() nounwind
declare i32 @personality(...)
define internal void @callee() personality ptr @personality {
  call void @risky()
  invoke void @risky() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  call void @clean()
  resume { ptr, i32 } %e
}
define i32 @caller() personality ptr @personality {
entry:
  invoke void @risky() to label %second unwind label %caught
second:
  invoke void @callee() to label %fine unwind label %caught
fine:
  ret i32 0
caught:
  %which = phi i32 [ 1, %entry ], [ 2, %second ]
  %e = landingpad { ptr, i32 } catch ptr null
  ret i32 %which
}
; expected:
; declare void @risky()
; declare void @clean() nounwind
; declare i32 @personality(...)
; define i32 @caller() personality ptr @personality {
; entry:
;   invoke void @risky() to label %second unwind label %5
; second:
;   invoke void @risky() to label %0 unwind label %5
; 0:
;   invoke void @risky() to label %1 unwind label %3
; 1:
;   br label %2
; 2:
;   br label %fine
; fine:
;   ret i32 0
; 3:
;   %4 = landingpad { ptr, i32 } cleanup catch ptr null
;   call void @clean()
;   br label %caught
; 5:
;   %which = phi i32 [ 1, %entry ], [ 2, %second ]
;   %e = landingpad { ptr, i32 } catch ptr null
;   br label %caught
; caught:
;   %which.1 = phi i32 [ 2, %3 ], [ %which, %5 ]
;   %e.2 = phi { ptr, i32 } [ %4, %3 ], [ %e, %5 ]
;   ret i32 %which.1
; }
