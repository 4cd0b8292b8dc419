; passes: loop-peel<last=2>,dce,simplifycfg
declare void @item(i32)
declare i1 @more()

; The copy stops two iterations early, and needs no other test.
define void @counted(i32 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @item(i32 %i)
  %next = add i32 %i, 1
  %more = icmp ne i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Nothing says which iterations are the last.
define void @uncounted() {
entry:
  br label %loop
loop:
  %more = call i1 @more()
  br i1 %more, label %loop, label %done
done:
  ret void
}
; expected:
; declare void @item(i32)
; declare i1 @more()
; define void @counted(i32 noundef %n) {
; entry:
;   %0 = add i32 %n, -1
;   %1 = icmp ugt i32 %0, 1
;   %2 = add i32 %n, -3
;   %3 = add i32 %2, 1
;   br i1 %1, label %4, label %8
; 4:
;   %5 = phi i32 [ 0, %entry ], [ %6, %4 ]
;   %i = phi i32 [ 0, %entry ], [ %next, %4 ]
;   call void @item(i32 %i)
;   %next = add i32 %i, 1
;   %6 = add i32 %5, 1
;   %7 = icmp ne i32 %6, %3
;   br i1 %7, label %4, label %8
; 8:
;   %i.1 = phi i32 [ 0, %entry ], [ %next, %4 ]
;   br label %loop
; loop:
;   %i.2 = phi i32 [ %i.1, %8 ], [ %next.3, %loop ]
;   call void @item(i32 %i.2)
;   %next.3 = add i32 %i.2, 1
;   %more = icmp ne i32 %next.3, %n
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; }
; define void @uncounted() {
; entry:
;   br label %loop
; loop:
;   %more = call i1 @more()
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; }
