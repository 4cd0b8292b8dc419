; passes: loop-unroll<full>
; Constants decide the first exit in the second iteration, but it may already be taken in the first.
@seen = external global i8
define i8 @settles(i32 %start) {
entry:
  br label %loop
loop:
  %state = phi i32 [ %start, %entry ], [ -4, %latch ]
  %leaves = icmp ne i32 %state, 1
  br i1 %leaves, label %early, label %latch
latch:
  store volatile i8 1, ptr @seen
  %stays = icmp ne i8 -1, 0
  br i1 %stays, label %loop, label %late
early:
  ret i8 0
late:
  ret i8 4
}
; expected:
; @seen = external global i8
; define i8 @settles(i32 %start) {
; entry:
;   br label %loop
; loop:
;   %state = phi i32 [ %start, %entry ], [ -4, %latch ]
;   %leaves = icmp ne i32 %state, 1
;   br i1 %leaves, label %early, label %latch
; early:
;   ret i8 0
; latch:
;   store volatile i8 1, ptr @seen, align 1
;   %stays = icmp ne i8 -1, 0
;   br i1 %stays, label %loop, label %late
; late:
;   ret i8 4
; }
