; Nothing runs after a call that cannot return, and a call that cannot throw needs no landing pad.
declare void @abort() noreturn
declare void @safe() nounwind
declare i32 @personality(...)
define i32 @ends(i1 %c) {
entry:
  br i1 %c, label %fail, label %join
fail:
  call void @abort()
  br label %join
join:
  %r = phi i32 [ 1, %entry ], [ 2, %fail ]
  ret i32 %r
}
define void @calm() personality ptr @personality {
  invoke void @safe() to label %done unwind label %pad
done:
  ret void
pad:
  %e = landingpad { ptr, i32 } cleanup
  resume { ptr, i32 } %e
}
; expected:
; declare void @abort() noreturn
; declare void @safe() nounwind
; declare i32 @personality(...)
; define i32 @ends(i1 %c) {
; entry:
;   br i1 %c, label %fail, label %join
; fail:
;   call void @abort()
;   unreachable
; join:
;   %r = phi i32 [ 1, %entry ]
;   ret i32 %r
; }
; define void @calm() personality ptr @personality {
;   call void @safe()
;   br label %done
; done:
;   ret void
; }
