; The arm that the argument rules out is never copied.
declare void @expensive()
define internal i32 @choose(i32 %mode, i32 %x) {
entry:
  %quick = icmp eq i32 %mode, 0
  br i1 %quick, label %join, label %slow
slow:
  call void @expensive()
  br label %join
join:
  %k = phi i32 [ 2, %entry ], [ 3, %slow ]
  %r = mul i32 %x, %k
  ret i32 %r
}
define i32 @caller(i32 %x) {
  %r = call i32 @choose(i32 0, i32 %x)
  ret i32 %r
}
; expected:
; declare void @expensive()
; define internal i32 @choose(i32 %mode, i32 %x) {
; entry:
;   %quick = icmp eq i32 %mode, 0
;   br i1 %quick, label %join, label %slow
; slow:
;   call void @expensive()
;   br label %join
; join:
;   %k = phi i32 [ 2, %entry ], [ 3, %slow ]
;   %r = mul i32 %x, %k
;   ret i32 %r
; }
; define i32 @caller(i32 %x) {
;   br label %1
; 1:
;   %r = shl i32 %x, 1
;   br label %2
; 2:
;   ret i32 %r
; }
