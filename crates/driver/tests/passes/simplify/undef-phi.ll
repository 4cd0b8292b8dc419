; undef may become a defined value, but never one that may be poison.
define i32 @maybe_poison(i1 %c, i32 %x, i32 noundef %y) {
entry:
  br i1 %c, label %other, label %join
other:
  br label %join
join:
  %a = phi i32 [ undef, %entry ], [ %x, %other ]
  %b = phi i32 [ undef, %entry ], [ %y, %other ]
  %r = and i32 %a, %b
  ret i32 %r
}
; expected:
; define i32 @maybe_poison(i1 %c, i32 %x, i32 noundef %y) {
; entry:
;   br i1 %c, label %other, label %join
; other:
;   br label %join
; join:
;   %a = phi i32 [ undef, %entry ], [ %x, %other ]
;   %r = and i32 %a, %y
;   ret i32 %r
; }
