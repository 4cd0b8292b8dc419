; passes: indvars,dce
; The counter becomes as wide as the address.
define void @signed(ptr %out, i32 %k, i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %j = add nsw i32 %i, %k
  %wide = sext i32 %j to i64
  %at = getelementptr inbounds i32, ptr %out, i64 %wide
  store i32 %i, ptr %at
  %next = add nsw i32 %i, 1
  %more = icmp slt i32 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; This one may wrap.
define void @wrapping(ptr %out, i8 %from, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %from, %entry ], [ %next, %loop ]
  %wide = zext i8 %i to i64
  %at = getelementptr inbounds i32, ptr %out, i64 %wide
  store i8 %i, ptr %at
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @signed(ptr %out, i32 %k, i32 %n) {
; entry:
;   %0 = sext i32 %k to i64
;   %1 = sext i32 %n to i64
;   br label %loop
; loop:
;   %2 = phi i64 [ 0, %entry ], [ %3, %loop ]
;   %i = trunc nsw i64 %2 to i32
;   %wide = add nsw i64 %2, %0
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %wide
;   store i32 %i, ptr %at, align 4
;   %3 = add nuw nsw i64 %2, 1
;   %more = icmp slt i64 %3, %1
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @wrapping(ptr %out, i8 %from, i8 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i8 [ %from, %entry ], [ %next, %loop ]
;   %wide = zext i8 %i to i64
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %wide
;   store i8 %i, ptr %at, align 1
;   %next = add i8 %i, 1
;   %more = icmp ne i8 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
