; `%stuck` is -128 or poison, and its next value is -1 or poison. That `%up` stays below the one does not keep it below the other.
declare void @use(i1)
define void @chain(i1 %moves) {
entry:
  br label %loop
loop:
  %stuck = phi i8 [ -128, %entry ], [ %stuck.next, %loop ]
  %up = phi i8 [ -128, %entry ], [ %up.next, %loop ]
  %moved = add nsw i8 %up, 2
  %up.next = select i1 %moves, i8 %moved, i8 %up
  %lower = add nsw i8 %stuck, -1
  %stuck.next = add nuw nsw i8 %lower, -1
  %again = icmp slt i8 %up.next, -124
  br i1 %again, label %loop, label %exit
exit:
  %above = icmp sgt i8 %up, %stuck
  call void @use(i1 %above)
  ret void
}
; expected:
; declare void @use(i1)
; define void @chain(i1 %moves) {
; entry:
;   br label %loop
; loop:
;   %stuck = phi i8 [ -128, %entry ], [ %stuck.next, %loop ]
;   %up = phi i8 [ -128, %entry ], [ %up.next, %loop ]
;   %moved = add nuw nsw i8 %up, 2
;   %up.next = select i1 %moves, i8 %moved, i8 %up
;   %lower = add nsw i8 %stuck, -1
;   %stuck.next = add nuw nsw i8 %lower, -1
;   %again = icmp slt i8 %up.next, -124
;   br i1 %again, label %loop, label %exit
; exit:
;   call void @use(i1 true)
;   ret void
; }
