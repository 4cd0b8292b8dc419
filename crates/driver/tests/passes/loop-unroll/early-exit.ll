; passes: loop-unroll<full>,simplify,simplifycfg
; The other exit stays in each copy.
define i64 @find(ptr %out) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %latch ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  %x = load i32, ptr %at
  %hit = icmp eq i32 %x, 0
  br i1 %hit, label %exit, label %latch
latch:
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  ret i64 %i
}
; expected:
; define i64 @find(ptr %out) {
; entry:
;   %x = load i32, ptr %out, align 4
;   %hit = icmp eq i32 %x, 0
;   br i1 %hit, label %exit, label %0
; 0:
;   %at = getelementptr inbounds i8, ptr %out, i64 4
;   %x.1 = load i32, ptr %at, align 4
;   %hit.2 = icmp eq i32 %x.1, 0
;   br i1 %hit.2, label %exit, label %1
; 1:
;   %at.3 = getelementptr inbounds i8, ptr %out, i64 8
;   %x.4 = load i32, ptr %at.3, align 4
;   %hit.5 = icmp eq i32 %x.4, 0
;   br label %exit
; exit:
;   %i = phi i64 [ 0, %entry ], [ 1, %0 ], [ 2, %1 ]
;   ret i64 %i
; }
