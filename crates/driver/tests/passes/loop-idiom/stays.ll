; Each load sees the last store.
define void @smear(ptr %in, i64 %n) {
entry:
  %out = getelementptr i8, ptr %in, i64 4
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %in, i64 %i
  %x = load i32, ptr %from
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The arrays may overlap.
define void @unknown(ptr %out, ptr %in, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %from = getelementptr inbounds i32, ptr %in, i64 %i
  %x = load i32, ptr %from
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 %x, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; The bytes differ.
define void @ones(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 1, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

; It would call itself.
define void @memset(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 0, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @smear(ptr %in, i64 %n) {
; entry:
;   %out = getelementptr i8, ptr %in, i64 4
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %from = getelementptr inbounds [4 x i8], ptr %in, i64 %i
;   %x = load i32, ptr %from, align 4
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 %x, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @unknown(ptr %out, ptr %in, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %from = getelementptr inbounds [4 x i8], ptr %in, i64 %i
;   %x = load i32, ptr %from, align 4
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 %x, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @ones(ptr %out, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 1, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @memset(ptr %out, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %at = getelementptr inbounds [4 x i8], ptr %out, i64 %i
;   store i32 0, ptr %at, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
