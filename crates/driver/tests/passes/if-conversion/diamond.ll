; Cheap arms become a select. A division might trap, and stays behind its test.
define i32 @cheap(i1 %c, i32 %x) {
entry:
  br i1 %c, label %up, label %down
up:
  %a = add nsw i32 %x, 1
  br label %join
down:
  %b = sub i32 0, %x
  br label %join
join:
  %r = phi i32 [ %a, %up ], [ %b, %down ]
  ret i32 %r
}
define i32 @guarded(i32 %x, i32 %y) {
entry:
  %c = icmp ne i32 %y, 0
  br i1 %c, label %divide, label %join
divide:
  %q = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %q, %divide ], [ 0, %entry ]
  ret i32 %r
}
; expected:
; define i32 @cheap(i1 %c, i32 %x) {
; entry:
;   %a = add nsw i32 %x, 1
;   %b = sub i32 0, %x
;   %r = select i1 %c, i32 %a, i32 %b
;   ret i32 %r
; }
; define i32 @guarded(i32 %x, i32 %y) {
; entry:
;   %c = icmp ne i32 %y, 0
;   br i1 %c, label %divide, label %join
; divide:
;   %q = udiv i32 %x, %y
;   br label %join
; join:
;   %r = phi i32 [ 0, %entry ], [ %q, %divide ]
;   ret i32 %r
; }
