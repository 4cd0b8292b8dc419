; An empty block is skipped, unless its predecessor already brings the join another value.
define i32 @skipped(i32 %x) {
entry:
  switch i32 %x, label %join [ i32 1, label %same
                               i32 2, label %differs
                               i32 3, label %impossible ]
same:
  br label %join
differs:
  br label %join
impossible:
  unreachable
join:
  %r = phi i32 [ 7, %entry ], [ 7, %same ], [ 8, %differs ]
  br label %rest
rest:
  ret i32 %r
}
; expected:
; define i32 @skipped(i32 %x) {
; entry:
;   %0 = icmp eq i32 %x, 2
;   br i1 %0, label %differs, label %join
; differs:
;   br label %join
; join:
;   %r = phi i32 [ 7, %entry ], [ 8, %differs ]
;   ret i32 %r
; }
