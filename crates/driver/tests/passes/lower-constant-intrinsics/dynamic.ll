; passes: lower-constant-intrinsics<sizes>
; The size and the offset follow a pointer round a loop.
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
declare ptr @calloc(i64, i64)
declare i1 @report(i64)

define void @walk(i64 %count) {
entry:
  %block = call ptr @calloc(i64 %count, i64 4)
  br label %loop
loop:
  %at = phi ptr [ %block, %entry ], [ %next, %loop ]
  %room = call i64 @llvm.objectsize.i64.p0(ptr %at, i1 false, i1 true, i1 true)
  %next = getelementptr i8, ptr %at, i64 4
  %again = call i1 @report(i64 %room)
  br i1 %again, label %loop, label %done
done:
  ret void
}
; expected:
; declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)
; declare ptr @calloc(i64, i64)
; declare i1 @report(i64)
; define void @walk(i64 %count) {
; entry:
;   %0 = shl i64 %count, 2
;   %block = call ptr @calloc(i64 %count, i64 4)
;   br label %loop
; loop:
;   %1 = phi i64 [ 0, %entry ], [ %5, %loop ]
;   %2 = phi i64 [ %0, %entry ], [ %2, %loop ]
;   %at = phi ptr [ %block, %entry ], [ %next, %loop ]
;   %3 = sub i64 %2, %1
;   %4 = icmp ult i64 %2, %1
;   %room = select i1 %4, i64 0, i64 %3
;   %5 = add i64 %1, 4
;   %next = getelementptr i8, ptr %at, i64 4
;   %again = call i1 @report(i64 %room)
;   br i1 %again, label %loop, label %done
; done:
;   ret void
; }
