; The one call to @report becomes two, so it is weighed as any other call on an error path.
declare void @log(i32)
define internal void @report() {
  call void @log(i32 1)
  call void @log(i32 2)
  ret void
}
define internal void @check(i1 %failed) alwaysinline {
  br i1 %failed, label %fail, label %done, !prof !{!"branch_weights", i32 1, i32 2000}
fail:
  call void @report()
  br label %done
done:
  ret void
}
define void @caller(i1 %first, i1 %second) {
  call void @check(i1 %first)
  call void @check(i1 %second)
  ret void
}
; expected:
; declare void @log(i32)
; define internal void @report() {
;   call void @log(i32 1)
;   call void @log(i32 2)
;   ret void
; }
; define internal void @check(i1 %failed) alwaysinline {
;   br i1 %failed, label %fail, label %done, !prof !{!"branch_weights", i32 1, i32 2000}
; fail:
;   call void @report()
;   br label %done
; done:
;   ret void
; }
; define void @caller(i1 %first, i1 %second) {
;   br i1 %first, label %1, label %2, !prof !{!"branch_weights", i32 1, i32 2000}
; 1:
;   call void @report()
;   br label %2
; 2:
;   br label %3
; 3:
;   br i1 %second, label %4, label %5, !prof !{!"branch_weights", i32 1, i32 2000}
; 4:
;   call void @report()
;   br label %5
; 5:
;   br label %6
; 6:
;   ret void
; }
