; The step comes after the last use of the old pointer, and the comparison beside its branch.
define void @steps(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  %next = getelementptr i8, ptr %p, i64 1
  %done = icmp uge ptr %next, %end
  store i8 0, ptr %p
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; A sum of two variables stays, and a value with two users goes before the earlier.
define i32 @kept(i32 %a, i32 %b, ptr %p) {
  %sum = add i32 %a, %b
  %twice = shl i32 %a, 1
  %more = add i32 %twice, 1
  store i32 0, ptr %p
  store i32 %twice, ptr %p
  %result = mul i32 %sum, %more
  ret i32 %result
}

declare void @callee(i32)

define void @tail(i32 %a) {
  %unused = add i32 %a, 1
  musttail call void @callee(i32 %a)
  ret void
}
; expected:
; define void @steps(ptr %start, ptr %end) {
; entry:
;   br label %loop
; loop:
;   %p = phi ptr [ %start, %entry ], [ %next, %loop ]
;   store i8 0, ptr %p, align 1
;   %next = getelementptr i8, ptr %p, i64 1
;   %done = icmp uge ptr %next, %end
;   br i1 %done, label %exit, label %loop
; exit:
;   ret void
; }
; define i32 @kept(i32 %a, i32 %b, ptr %p) {
;   %sum = add i32 %a, %b
;   store i32 0, ptr %p, align 4
;   %twice = shl i32 %a, 1
;   store i32 %twice, ptr %p, align 4
;   %more = add i32 %twice, 1
;   %result = mul i32 %sum, %more
;   ret i32 %result
; }
; declare void @callee(i32)
; define void @tail(i32 %a) {
;   %unused = add i32 %a, 1
;   musttail call void @callee(i32 %a)
;   ret void
; }
