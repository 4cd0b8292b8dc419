; passes: tailcallelim<recursion>
; A last call becomes a jump, and only the parameters that change get phis.
define i32 @find(ptr %node, i32 %key) {
  %end = icmp eq ptr %node, null
  br i1 %end, label %done, label %more
more:
  %next = load ptr, ptr %node
  %found = call i32 @find(ptr %next, i32 %key)
  br label %done
done:
  %result = phi i32 [ %key, %0 ], [ %found, %more ]
  ret i32 %result
}
; The factors gather in an accumulator, without `nsw`.
define i8 @factorial(i8 %n) {
  %small = icmp ult i8 %n, 2
  br i1 %small, label %base, label %step
base:
  ret i8 1
step:
  %less = add i8 %n, -1
  %rest = call i8 @factorial(i8 %less)
  %product = mul nsw i8 %n, %rest
  ret i8 %product
}
; expected:
; define i32 @find(ptr %node, i32 %key) {
;   br label %1
; 1:
;   %node.1 = phi ptr [ %node, %0 ], [ %next, %more ]
;   %end = icmp eq ptr %node.1, null
;   br i1 %end, label %done, label %more
; done:
;   %result = phi i32 [ %key, %1 ]
;   ret i32 %result
; more:
;   %next = load ptr, ptr %node.1, align 8
;   br label %1
; }
; define i8 @factorial(i8 %n) {
;   br label %1
; 1:
;   %2 = phi i8 [ 1, %0 ], [ %4, %step ]
;   %n.1 = phi i8 [ %n, %0 ], [ %less, %step ]
;   %small = icmp ult i8 %n.1, 2
;   br i1 %small, label %base, label %step
; base:
;   %3 = mul i8 %2, 1
;   ret i8 %3
; step:
;   %less = add i8 %n.1, -1
;   %product = mul nsw i8 %n.1, poison
;   %4 = mul i8 %2, %n.1
;   br label %1
; }
