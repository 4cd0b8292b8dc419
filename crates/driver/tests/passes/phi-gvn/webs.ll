; a and b are twins, as are c and d. e and f are only ever x. g and h swap unlike values, and stay.
declare i1 @use(i32, i32, i32, i32, i32)
define void @webs(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %c, %join ]
  %b = phi i32 [ %x, %entry ], [ %d, %join ]
  %e = phi i32 [ %x, %entry ], [ %f, %join ]
  %g = phi i32 [ %x, %entry ], [ %h, %join ]
  %h = phi i32 [ %y, %entry ], [ %g, %join ]
  %changes = call i1 @use(i32 %a, i32 %b, i32 %e, i32 %g, i32 %h)
  br i1 %changes, label %change, label %join
change:
  br label %join
join:
  %c = phi i32 [ %a, %loop ], [ %y, %change ]
  %d = phi i32 [ %b, %loop ], [ %y, %change ]
  %f = phi i32 [ %e, %loop ], [ %x, %change ]
  br label %loop
}

; The three start alike, but what the last takes in reaches the others one round after another.
define void @shifting(i32 %x, i32 %y) {
entry:
  br label %loop
loop:
  %a = phi i32 [ %x, %entry ], [ %b, %loop ]
  %b = phi i32 [ %x, %entry ], [ %c, %loop ]
  %c = phi i32 [ %x, %entry ], [ %y, %loop ]
  %ignored = call i1 @use(i32 %a, i32 %b, i32 %c, i32 0, i32 0)
  br label %loop
}
; expected:
; declare i1 @use(i32, i32, i32, i32, i32)
; define void @webs(i32 %x, i32 %y) {
; entry:
;   br label %loop
; loop:
;   %a = phi i32 [ %x, %entry ], [ %c, %join ]
;   %g = phi i32 [ %x, %entry ], [ %h, %join ]
;   %h = phi i32 [ %y, %entry ], [ %g, %join ]
;   %changes = call i1 @use(i32 %a, i32 %a, i32 %x, i32 %g, i32 %h)
;   br i1 %changes, label %change, label %join
; change:
;   br label %join
; join:
;   %c = phi i32 [ %a, %loop ], [ %y, %change ]
;   br label %loop
; }
; define void @shifting(i32 %x, i32 %y) {
; entry:
;   br label %loop
; loop:
;   %a = phi i32 [ %x, %entry ], [ %b, %loop ]
;   %b = phi i32 [ %x, %entry ], [ %c, %loop ]
;   %c = phi i32 [ %x, %entry ], [ %y, %loop ]
;   %ignored = call i1 @use(i32 %a, i32 %b, i32 %c, i32 0, i32 0)
;   br label %loop
; }
