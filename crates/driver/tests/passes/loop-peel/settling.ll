; passes: loop-peel,simplify,dce,simplifycfg
declare void @item(i1)

; A flag is set in the first iteration only.
define void @flag(i32 noundef %n) {
entry:
  %any = icmp ne i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %special = phi i1 [ true, %entry ], [ false, %loop ]
  call void @item(i1 %special)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The comparison settles after two iterations.
define void @first_two(i32 noundef %n) {
entry:
  %any = icmp ne i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %special = icmp ult i32 %i, 2
  call void @item(i1 %special)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The last iteration is no loop any more.
define void @last(i32 noundef %n) {
entry:
  %any = icmp ne i32 %n, 0
  br i1 %any, label %loop, label %done
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %end = add i32 %n, -1
  %special = icmp eq i32 %i, %end
  call void @item(i1 %special)
  %next = add nuw i32 %i, 1
  %more = icmp ult i32 %next, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}
; expected:
; declare void @item(i1)
; define void @flag(i32 noundef %n) {
; entry:
;   %any = icmp ne i32 %n, 0
;   br i1 %any, label %0, label %done
; 0:
;   call void @item(i1 true)
;   %more = icmp ugt i32 %n, 1
;   br i1 %more, label %loop, label %done
; loop:
;   %i = phi i32 [ 1, %0 ], [ %next, %loop ]
;   call void @item(i1 false)
;   %next = add nuw i32 %i, 1
;   %more.1 = icmp ult i32 %next, %n
;   br i1 %more.1, label %loop, label %done
; done:
;   ret void
; }
; define void @first_two(i32 noundef %n) {
; entry:
;   %any = icmp ne i32 %n, 0
;   br i1 %any, label %0, label %done
; 0:
;   call void @item(i1 true)
;   %more = icmp ugt i32 %n, 1
;   br i1 %more, label %1, label %done
; 1:
;   call void @item(i1 true)
;   %more.1 = icmp ugt i32 %n, 2
;   br i1 %more.1, label %loop, label %done
; loop:
;   %i = phi i32 [ 2, %1 ], [ %next, %loop ]
;   call void @item(i1 false)
;   %next = add nuw i32 %i, 1
;   %more.2 = icmp ult i32 %next, %n
;   br i1 %more.2, label %loop, label %done
; done:
;   ret void
; }
; define void @last(i32 noundef %n) {
; entry:
;   %any = icmp ne i32 %n, 0
;   br i1 %any, label %0, label %done
; 0:
;   %end = add i32 %n, -1
;   %1 = icmp ne i32 %n, 1
;   br i1 %1, label %2, label %6
; 2:
;   %3 = phi i32 [ 0, %0 ], [ %4, %2 ]
;   call void @item(i1 false)
;   %4 = add i32 %3, 1
;   %5 = icmp ne i32 %4, %end
;   br i1 %5, label %2, label %6
; 6:
;   call void @item(i1 true)
;   br label %done
; done:
;   ret void
; }
