; passes: loop-unroll<full>
declare void @use(ptr)

; The test in front fixes the length that the end was made from.
define void @pair(ptr %start, i64 %length) {
entry:
  %end = getelementptr inbounds i32, ptr %start, i64 %length
  %is_pair = icmp eq i64 %length, 2
  br i1 %is_pair, label %loop, label %done
loop:
  %at = phi ptr [ %start, %entry ], [ %next, %loop ]
  call void @use(ptr %at)
  %next = getelementptr inbounds i8, ptr %at, i64 4
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
; expected:
; declare void @use(ptr)
; define void @pair(ptr %start, i64 %length) {
; entry:
;   %end = getelementptr inbounds [4 x i8], ptr %start, i64 %length
;   %is_pair = icmp eq i64 %length, 2
;   br i1 %is_pair, label %0, label %done
; 0:
;   br label %1
; 1:
;   %at = phi ptr [ %start, %0 ]
;   call void @use(ptr %at)
;   %next = getelementptr inbounds i8, ptr %at, i64 4
;   %more = icmp ne ptr %next, %end
;   br label %2
; 2:
;   %at.1 = phi ptr [ %next, %1 ]
;   call void @use(ptr %at.1)
;   %next.2 = getelementptr inbounds i8, ptr %at.1, i64 4
;   %more.3 = icmp ne ptr %next.2, %end
;   br label %3
; 3:
;   br label %done
; done:
;   ret void
; }
