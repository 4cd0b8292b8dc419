; `%stuck` is -1 or poison, and its next value is always poison. That must not make `%down` stay at -1 too.
declare void @use(i1)
define void @steps(i8 %x, i8 %last) {
entry:
  br label %loop
loop:
  %stuck = phi i8 [ -1, %entry ], [ %stuck.next, %loop ]
  %down = phi i8 [ -1, %entry ], [ %down.next, %loop ]
  %odd = icmp slt i8 %stuck, %x
  call void @use(i1 %odd)
  %step = call i8 @llvm.smin.i8(i8 %stuck, i8 3)
  %stuck.next = add nuw nsw i8 %stuck, %step
  %down.next = add nsw i8 %down, -1
  %again = icmp sge i8 %down.next, %last
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; expected:
; declare void @use(i1)
; define void @steps(i8 %x, i8 %last) {
; entry:
;   br label %loop
; loop:
;   %stuck = phi i8 [ -1, %entry ], [ %stuck.next, %loop ]
;   %down = phi i8 [ -1, %entry ], [ %down.next, %loop ]
;   %odd = icmp slt i8 %stuck, %x
;   call void @use(i1 %odd)
;   %stuck.next = add nuw nsw i8 %stuck, %stuck
;   %down.next = add nsw i8 %down, -1
;   %again = icmp sge i8 %down.next, %last
;   br i1 %again, label %loop, label %exit
; exit:
;   ret void
; }
