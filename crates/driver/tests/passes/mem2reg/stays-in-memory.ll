; A slot whose address is taken, or that is volatile, stays. An unassigned one reads as undef, not poison.
declare void @take(ptr)
define i32 @kept(i1 %c) {
entry:
  %taken = alloca i32
  %watched = alloca i32
  %late = alloca i32
  store i32 1, ptr %taken
  call void @take(ptr %taken)
  store volatile i32 2, ptr %watched
  br i1 %c, label %set, label %join
set:
  store i32 3, ptr %late
  br label %join
join:
  %r = load i32, ptr %late
  ret i32 %r
}
; expected:
; declare void @take(ptr)
; define i32 @kept(i1 %c) {
; entry:
;   %taken = alloca i32, align 4
;   %watched = alloca i32, align 4
;   store i32 1, ptr %taken, align 4
;   call void @take(ptr %taken)
;   store volatile i32 2, ptr %watched, align 4
;   br i1 %c, label %set, label %join
; set:
;   br label %join
; join:
;   %late = phi i32 [ undef, %entry ], [ 3, %set ]
;   ret i32 %late
; }
