; `%rises` is true or poison. That it is folded to true does not show that `%x` is below 255.
declare void @use(i1)
declare i1 @more()
define void @folded(i8 %x) {
entry:
  %next = add nuw i8 %x, 1
  %rises = icmp ult i8 %x, %next
  %capped = call i8 @llvm.umin.i8(i8 %x, i8 254)
  %limit = select i1 %rises, i8 %capped, i8 0
  br label %loop
loop:
  %i = phi i8 [ %x, %entry ], [ %i.next, %loop ]
  %within = icmp ule i8 %i, %limit
  call void @use(i1 %within)
  %last = icmp eq i8 %i, 255
  call void @use(i1 %last)
  %i.next = lshr i8 %i, 1
  %again = call i1 @more()
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; expected:
; declare void @use(i1)
; declare i1 @more()
; define void @folded(i8 %x) {
; entry:
;   %next = add nuw i8 %x, 1
;   %capped = call i8 @llvm.umin.i8(i8 %x, i8 -2)
;   %limit = select i1 true, i8 %capped, i8 0
;   br label %loop
; loop:
;   %i = phi i8 [ %x, %entry ], [ %i.next, %loop ]
;   %within = icmp ule i8 %i, %limit
;   call void @use(i1 %within)
;   %last = icmp eq i8 %i, -1
;   call void @use(i1 %last)
;   %i.next = lshr i8 %i, 1
;   %again = call i1 @more()
;   br i1 %again, label %loop, label %exit
; exit:
;   ret void
; }
; declare i8 @llvm.umin.i8(i8, i8)
