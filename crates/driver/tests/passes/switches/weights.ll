; Weights do not keep a switch from being made or split, and they carry over.
declare void @use(i32)
define void @chain(i32 %x) {
  %a = icmp eq i32 %x, 1
  br i1 %a, label %one, label %second, !prof !{!"branch_weights", i32 1, i32 1}
second:
  %b = icmp eq i32 %x, 5
  br i1 %b, label %five, label %third, !prof !{!"branch_weights", i32 3, i32 1}
third:
  %c = icmp eq i32 %x, 9
  br i1 %c, label %nine, label %other, !prof !{!"branch_weights", i32 0, i32 7}
one:
  call void @use(i32 1)
  ret void
five:
  call void @use(i32 5)
  ret void
nine:
  call void @use(i32 9)
  ret void
other:
  ret void
}
; expected:
; declare void @use(i32)
; define void @chain(i32 %x) {
;   %1 = freeze i32 %x
;   switch i32 %1, label %2 [
;     i32 1, label %3
;     i32 5, label %4
;     i32 9, label %5
;   ], !prof !{!"branch_weights", i32 134217728, i32 536870912, i32 402653184, i32 0}
; 2:
;   br label %other
; other:
;   ret void
; 3:
;   br label %one
; one:
;   call void @use(i32 1)
;   ret void
; 4:
;   br label %five
; five:
;   call void @use(i32 5)
;   ret void
; 5:
;   br label %nine
; nine:
;   call void @use(i32 9)
;   ret void
; }
