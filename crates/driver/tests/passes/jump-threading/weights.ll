; The branch that decides a test takes over its weights.
declare void @use(i32)
define void @f(i1 %c) {
  br i1 %c, label %some, label %none, !prof !{!"branch_weights", i32 5, i32 5}
some:
  br label %test
none:
  br label %test
test:
  %is_none = phi i1 [ false, %some ], [ true, %none ]
  br i1 %is_none, label %done, label %work, !prof !{!"branch_weights", i32 1, i32 99}
work:
  call void @use(i32 1)
  ret void
done:
  ret void
}
; expected:
; declare void @use(i32)
; define void @f(i1 %c) {
;   br i1 %c, label %some, label %none, !prof !{!"branch_weights", i32 99, i32 1}
; some:
;   br label %1
; 1:
;   br label %work
; work:
;   call void @use(i32 1)
;   ret void
; none:
;   br label %2
; 2:
;   br label %done
; done:
;   ret void
; }
