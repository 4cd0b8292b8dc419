; passes: loop-unroll<partial>
; Each iteration waits for the product or the load of the one before, so copies would gain nothing.
define i32 @hash(i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %hash = phi i32 [ 1, %entry ], [ %mixed, %loop ]
  %product = mul i32 %hash, 16777619
  %mixed = xor i32 %product, 7
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %mixed
}

define ptr @descend(ptr %root, i64 %n) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %node = phi ptr [ %root, %entry ], [ %child, %loop ]
  %child = load ptr, ptr %node
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, %n
  br i1 %more, label %loop, label %exit
exit:
  ret ptr %child
}
; expected:
; define i32 @hash(i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %hash = phi i32 [ 1, %entry ], [ %mixed, %loop ]
;   %product = mul i32 %hash, 16777619
;   %mixed = xor i32 %product, 7
;   %next = add nuw i64 %i, 1
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret i32 %mixed
; }
; define ptr @descend(ptr %root, i64 %n) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %loop ]
;   %node = phi ptr [ %root, %entry ], [ %child, %loop ]
;   %child = load ptr, ptr %node, align 8
;   %next = add nuw i64 %i, 1
;   %more = icmp ult i64 %next, %n
;   br i1 %more, label %loop, label %exit
; exit:
;   ret ptr %child
; }
