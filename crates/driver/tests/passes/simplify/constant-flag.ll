; A flag that is only set where it is set stays clear.
define i1 @stays(i1 %x, i8 %count) {
entry:
  br label %loop
loop:
  %flag = phi i1 [ false, %entry ], [ %next, %join ]
  %i = phi i8 [ 0, %entry ], [ %j, %join ]
  br i1 %flag, label %change, label %join
change:
  br label %join
join:
  %next = phi i1 [ false, %loop ], [ %x, %change ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %count
  br i1 %more, label %loop, label %done
done:
  ret i1 %flag
}

; This one starts set, so it can change.
define i1 @changes(i1 %x, i8 %count) {
entry:
  br label %loop
loop:
  %flag = phi i1 [ true, %entry ], [ %next, %join ]
  %i = phi i8 [ 0, %entry ], [ %j, %join ]
  br i1 %flag, label %change, label %join
change:
  br label %join
join:
  %next = phi i1 [ true, %loop ], [ %x, %change ]
  %j = add i8 %i, 1
  %more = icmp ult i8 %j, %count
  br i1 %more, label %loop, label %done
done:
  ret i1 %flag
}
; expected:
; define i1 @stays(i1 %x, i8 %count) {
; entry:
;   br label %loop
; loop:
;   %i = phi i8 [ 0, %entry ], [ %j, %join ]
;   br label %join
; join:
;   %j = add i8 %i, 1
;   %more = icmp ult i8 %j, %count
;   br i1 %more, label %loop, label %done
; done:
;   ret i1 false
; }
; define i1 @changes(i1 %x, i8 %count) {
; entry:
;   br label %loop
; loop:
;   %flag = phi i1 [ true, %entry ], [ %next, %join ]
;   %i = phi i8 [ 0, %entry ], [ %j, %join ]
;   br i1 %flag, label %change, label %join
; change:
;   br label %join
; join:
;   %next = phi i1 [ true, %loop ], [ %x, %change ]
;   %j = add i8 %i, 1
;   %more = icmp ult i8 %j, %count
;   br i1 %more, label %loop, label %done
; done:
;   ret i1 %flag
; }
