; passes: if-conversion<idioms>
declare void @digit()
define void @range(i8 %c) {
  %above = icmp uge i8 %c, 48
  br i1 %above, label %second, label %done
second:
  %below = icmp ule i8 %c, 57
  br i1 %below, label %yes, label %done
yes:
  call void @digit()
  br label %done
done:
  ret void
}
define i32 @two_limits(i32 %n, i32 noundef %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %first = icmp slt i32 %i, %n
  br i1 %first, label %test, label %exit
test:
  %second = icmp slt i32 %i, %m
  br i1 %second, label %body, label %exit
body:
  %next = add nsw i32 %i, 1
  br label %loop
exit:
  ret i32 %i
}
; The second limit may be poison where the first ends the loop.
define i32 @doubtful_limit(i32 %n, i32 %m) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %body ]
  %first = icmp slt i32 %i, %n
  br i1 %first, label %test, label %exit
test:
  %second = icmp slt i32 %i, %m
  br i1 %second, label %body, label %exit
body:
  %next = add nsw i32 %i, 1
  br label %loop
exit:
  ret i32 %i
}
; expected:
; declare void @digit()
; define void @range(i8 %c) {
;   %above = icmp uge i8 %c, 48
;   %below = icmp ule i8 %c, 57
;   %1 = select i1 %above, i1 %below, i1 false
;   br i1 %1, label %yes, label %done
; yes:
;   call void @digit()
;   br label %done
; done:
;   ret void
; }
; define i32 @two_limits(i32 %n, i32 noundef %m) {
; entry:
;   br label %loop
; loop:
;   %i = phi i32 [ 0, %entry ], [ %next, %body ]
;   %first = icmp slt i32 %i, %n
;   %second = icmp slt i32 %i, %m
;   %0 = select i1 %first, i1 %second, i1 false
;   %1 = call i32 @llvm.smin.i32(i32 %n, i32 %m)
;   %2 = icmp slt i32 %i, %1
;   br i1 %2, label %body, label %exit
; body:
;   %next = add nsw i32 %i, 1
;   br label %loop
; exit:
;   ret i32 %i
; }
; define i32 @doubtful_limit(i32 %n, i32 %m) {
; entry:
;   br label %loop
; loop:
;   %i = phi i32 [ 0, %entry ], [ %next, %body ]
;   %first = icmp slt i32 %i, %n
;   br i1 %first, label %test, label %exit
; test:
;   %second = icmp slt i32 %i, %m
;   br i1 %second, label %body, label %exit
; body:
;   %next = add nsw i32 %i, 1
;   br label %loop
; exit:
;   ret i32 %i
; }
; declare i32 @llvm.smin.i32(i32, i32)
