; A cycle in the call graph is no excuse for leaving a call to an alwaysinline function.
define available_externally void @wrapper(i32 %n) alwaysinline {
  %less = sub i32 %n, 1
  call void @down(i32 %less)
  ret void
}
define void @down(i32 %n) noinline {
  %stop = icmp eq i32 %n, 0
  br i1 %stop, label %done, label %more
more:
  call void @wrapper(i32 %n)
  br label %done
done:
  ret void
}
; expected:
; define void @down(i32 %n) local_unnamed_addr noinline nounwind memory(none) {
;   %stop = icmp eq i32 %n, 0
;   br i1 %stop, label %done, label %more
; more:
;   %1 = add i32 %n, -1
;   tail call void @down(i32 %1)
;   br label %done
; done:
;   ret void
; }
