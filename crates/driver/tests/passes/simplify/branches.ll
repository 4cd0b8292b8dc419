; Constants and repeated tests decide branches, and phis follow.
define i32 @decided(i32 %x, i32 %y) {
entry:
  %small = icmp ult i32 %x, %y
  br i1 %small, label %again, label %big
again:
  %large = icmp uge i32 %x, %y
  br i1 %large, label %never, label %join
never:
  br label %join
join:
  %k = phi i32 [ 1, %again ], [ 2, %never ]
  switch i32 %k, label %big [ i32 1, label %one ]
one:
  ret i32 %k
big:
  ret i32 0
}
; expected:
; define i32 @decided(i32 %x, i32 %y) {
; entry:
;   %small = icmp ult i32 %x, %y
;   br i1 %small, label %again, label %big
; again:
;   br label %join
; join:
;   br label %one
; one:
;   ret i32 1
; big:
;   ret i32 0
; }
