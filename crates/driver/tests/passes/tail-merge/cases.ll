; Each case compares with its own constant, so the switch's operand serves for all.
define i1 @same_variant(i8 %a, i8 %b) {
entry:
  switch i8 %a, label %never [ i8 0, label %zero  i8 1, label %one  i8 2, label %two ]
zero:
  %0 = icmp eq i8 %b, 0
  br label %join
one:
  %1 = icmp eq i8 %b, 1
  br label %join
two:
  %2 = icmp eq i8 %b, 2
  br label %join
never:
  unreachable
join:
  %same = phi i1 [ %0, %zero ], [ %1, %one ], [ %2, %two ]
  ret i1 %same
}
; expected:
; define i1 @same_variant(i8 %a, i8 %b) {
; entry:
;   %0 = icmp eq i8 %b, %a
;   switch i8 %a, label %never [
;     i8 0, label %zero
;     i8 1, label %one
;     i8 2, label %two
;   ]
; never:
;   unreachable
; zero:
;   br label %join
; one:
;   br label %join
; two:
;   br label %join
; join:
;   %same = phi i1 [ %0, %zero ], [ %0, %one ], [ %0, %two ]
;   ret i1 %same
; }
