; passes: loop-peel,simplify,dce,simplifycfg
declare void @item(i1)
declare i1 @more()

; The counter may wrap, and be zero again.
define void @wraps(i32 noundef %n) {
entry:
  %any = icmp ne i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %special = icmp eq i32 %i, 0
  call void @item(i1 %special)
  %next = add i32 %i, 1
  %more = call i1 @more()
  br i1 %more, label %loop, label %done
done:
  ret void
}

; It settles too late.
define void @late(i32 noundef %n) {
entry:
  %any = icmp ne i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %special = icmp ult i32 %i, 9
  call void @item(i1 %special)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; A hint forbids copies.
define void @hinted(i32 noundef %n) {
entry:
  %any = icmp ne i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %special = icmp eq i32 %i, 0
  call void @item(i1 %special)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done, !llvm.loop !0
done:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
; expected:
; declare void @item(i1)
; declare i1 @more()
; define void @wraps(i32 noundef %n) {
; entry:
;   %any = icmp ne i32 %n, 0
;   br i1 %any, label %loop, label %done
; loop:
;   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;   %special = icmp eq i32 %i, 0
;   call void @item(i1 %special)
;   %next = add i32 %i, 1
;   %more = call i1 @more()
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; }
; define void @late(i32 noundef %n) {
; entry:
;   %any = icmp ne i32 %n, 0
;   br i1 %any, label %loop, label %done
; loop:
;   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;   %special = icmp ult i32 %i, 9
;   call void @item(i1 %special)
;   %next = add nuw i32 %i, 1
;   %more = icmp ult i32 %next, %n
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; }
; define void @hinted(i32 noundef %n) {
; entry:
;   %any = icmp ne i32 %n, 0
;   br i1 %any, label %loop, label %done
; loop:
;   %i = phi i32 [ 0, %entry ], [ %next, %loop ]
;   %special = icmp eq i32 %i, 0
;   call void @item(i1 %special)
;   %next = add nuw i32 %i, 1
;   %more = icmp ult i32 %next, %n
;   br i1 %more, label %loop, label %done, !llvm.loop !1
; done:
;   ret void
; }
; !1 = distinct !{!1, !0}
; !0 = !{!"llvm.loop.unroll.disable"}
