; Stores that fill a record between them are one fill, but not if they leave a gap.
define void @whole(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds [12 x i8], ptr %out, i64 %i
  %second = getelementptr inbounds i8, ptr %first, i64 4
  store i64 0, ptr %second, align 4
  store i32 0, ptr %first
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
define void @gap(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %first = getelementptr inbounds [12 x i8], ptr %out, i64 %i
  %second = getelementptr inbounds i8, ptr %first, i64 8
  store i32 0, ptr %first
  store i32 0, ptr %second
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}
; expected:
; define void @whole(ptr %out, i64 %n) {
; entry:
;   %0 = add i64 %n, -1
;   %1 = mul i64 %n, 12
;   call void @llvm.memset.p0.i64(ptr align 4 %out, i8 0, i64 %1, i1 false)
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %first = getelementptr inbounds [12 x i8], ptr %out, i64 %i
;   %second = getelementptr inbounds i8, ptr %first, i64 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; define void @gap(ptr %out, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %first = getelementptr inbounds [12 x i8], ptr %out, i64 %i
;   %second = getelementptr inbounds i8, ptr %first, i64 8
;   store i32 0, ptr %first, align 4
;   store i32 0, ptr %second, align 4
;   %next = add nuw i64 %i, 1
;   %more = icmp ne i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret void
; }
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
