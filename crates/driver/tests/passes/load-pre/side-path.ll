; The capacity changes only where the loop grows it, so only that path loads it again.
declare void @grow(ptr captures(none))
define void @push(ptr noalias dereferenceable(8) align 8 %capacity, i64 %n) {
entry:
  br label %loop
loop:
  %length = phi i64 [ 0, %entry ], [ %next, %latch ]
  %room = load i64, ptr %capacity
  %full = icmp eq i64 %length, %room
  br i1 %full, label %side, label %latch
side:
  call void @grow(ptr %capacity) nofree nosync
  br label %latch
latch:
  %next = add i64 %length, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; declare void @grow(ptr captures(none))
; define void @push(ptr noalias align 8 dereferenceable(8) %capacity, i64 %n) {
; entry:
;   %room = load i64, ptr %capacity, align 8
;   br label %loop
; loop:
;   %room.1 = phi i64 [ %room, %entry ], [ %1, %latch ]
;   %length = phi i64 [ 0, %entry ], [ %next, %latch ]
;   %full = icmp eq i64 %length, %room.1
;   br i1 %full, label %side, label %latch
; side:
;   call void @grow(ptr %capacity) nofree nosync
;   %0 = load i64, ptr %capacity, align 8
;   br label %latch
; latch:
;   %1 = phi i64 [ %room.1, %loop ], [ %0, %side ]
;   %next = add i64 %length, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
