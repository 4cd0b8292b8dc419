; A collector must see each store of a pointer whose bits are not stable.
target datalayout = "e-i64:64-ni:1"

define void @clear(ptr %cells, i64 %count) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %cell = getelementptr inbounds ptr addrspace(1), ptr %cells, i64 %i
  store ptr addrspace(1) null, ptr %cell
  %next = add nuw nsw i64 %i, 1
  %more = icmp ult i64 %next, %count
  br i1 %more, label %loop, label %done
done:
  ret void
}
; expected:
; define void @clear(ptr %cells, i64 %count) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %cell = getelementptr inbounds [8 x i8], ptr %cells, i64 %i
;   store ptr addrspace(1) null, ptr %cell, align 8
;   %next = add nuw nsw i64 %i, 1
;   %more = icmp ult i64 %next, %count
;   br i1 %more, label %loop, label %done
; done:
;   ret void
; }
