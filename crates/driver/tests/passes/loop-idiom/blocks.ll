; passes: loop-idiom,loop-deletion,dce

define void @fill(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 -1, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ne i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @fill_downwards(ptr %out, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ %n, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  store i32 0, ptr %at
  %next = add i64 %i, -1
  %more = icmp ne i64 %next, 0
  br i1 %more, label %loop, label %exit
exit:
  ret void
}

define void @copy(ptr noalias %out, ptr %in, i64 %n) {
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

define void @shift_down(ptr %out, i64 %n) {
entry:
  %in = getelementptr i8, ptr %out, i64 4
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
; expected:
; define void @fill(ptr %out, i64 %n) {
; entry:
;   %0 = shl i64 %n, 2
;   call void @llvm.memset.p0.i64(ptr align 4 %out, i8 -1, i64 %0, i1 false)
;   br label %exit
; exit:
;   ret void
; }
; define void @fill_downwards(ptr %out, i64 %n) {
; entry:
;   %0 = shl i64 %n, 2
;   %1 = getelementptr i8, ptr %out, i64 4
;   call void @llvm.memset.p0.i64(ptr align 4 %1, i8 0, i64 %0, i1 false)
;   br label %exit
; exit:
;   ret void
; }
; define void @copy(ptr noalias %out, ptr %in, i64 %n) {
; entry:
;   %0 = shl i64 %n, 2
;   call void @llvm.memcpy.p0.p0.i64(ptr align 4 %out, ptr align 4 %in, i64 %0, i1 false)
;   br label %exit
; exit:
;   ret void
; }
; define void @shift_down(ptr %out, i64 %n) {
; entry:
;   %0 = shl i64 %n, 2
;   %1 = getelementptr i8, ptr %out, i64 4
;   call void @llvm.memmove.p0.p0.i64(ptr align 4 %out, ptr align 4 %1, i64 %0, i1 false)
;   br label %exit
; exit:
;   ret void
; }
; declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
; declare void @llvm.memmove.p0.p0.i64(ptr, ptr, i64, i1)
; declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
