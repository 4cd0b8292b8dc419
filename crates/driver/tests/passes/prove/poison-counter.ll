; The first counter becomes poison at 127 and is not looked at again, which does not stop the second there.
declare i1 @more()
declare void @use(i1)
define void @counters() {
entry:
  br label %loop
loop:
  %strict = phi i8 [ 125, %entry ], [ %strict.next, %latch ]
  %plain = phi i8 [ 125, %entry ], [ %plain.next, %latch ]
  %early = icmp ult i8 %plain, 127
  br i1 %early, label %look, label %latch
look:
  %odd = icmp ult i8 %strict, 126
  call void @use(i1 %odd)
  br label %latch
latch:
  %strict.next = add nsw i8 %strict, 1
  %plain.next = add i8 %plain, 1
  %again = icmp ult i8 %plain, 130
  br i1 %again, label %loop, label %exit
exit:
  ret void
}
; expected:
; declare i1 @more()
; declare void @use(i1)
; define void @counters() {
; entry:
;   br label %loop
; loop:
;   %strict = phi i8 [ 125, %entry ], [ %strict.next, %latch ]
;   %plain = phi i8 [ 125, %entry ], [ %plain.next, %latch ]
;   %early = icmp ult i8 %plain, 127
;   br i1 %early, label %look, label %latch
; look:
;   %odd = icmp ult i8 %strict, 126
;   call void @use(i1 %odd)
;   br label %latch
; latch:
;   %strict.next = add nuw nsw i8 %strict, 1
;   %plain.next = add nuw i8 %plain, 1
;   %again = icmp ult i8 %plain, -126
;   br i1 %again, label %loop, label %exit
; exit:
;   ret void
; }
