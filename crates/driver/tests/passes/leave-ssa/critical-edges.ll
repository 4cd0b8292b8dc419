declare i8 @may_throw()
declare i32 @__gxx_personality_v0(...)

; Two edges join the same blocks, and each gets the move.
define i8 @switch(i8 %x) {
entry:
  switch i8 %x, label %other [ i8 1, label %join
                               i8 2, label %join ]
other:
  br label %join
join:
  %r = phi i8 [ 7, %entry ], [ 7, %entry ], [ %x, %other ]
  ret i8 %r
}

; An invoke's result is moved on its normal edge. The unwinding edges cannot be split.
define i8 @unwinding() personality ptr @__gxx_personality_v0 {
entry:
  %first = invoke i8 @may_throw() to label %second unwind label %pad
second:
  %last = invoke i8 @may_throw() to label %join unwind label %pad
pad:
  %seen = phi i8 [ 0, %entry ], [ %first, %second ]
  %exception = landingpad { ptr, i32 } catch ptr null
  br label %join
join:
  %r = phi i8 [ %last, %second ], [ %seen, %pad ]
  ret i8 %r
}

; Nor can those of an indirect jump, and the way out still needs the old value of the phi.
define i8 @indirect(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %again = icmp ult i8 %next, %n
  %target = select i1 %again, ptr blockaddress(@indirect, %loop), ptr blockaddress(@indirect, %exit)
  indirectbr ptr %target, [label %loop, label %exit]
exit:
  ret i8 %i
}
; expected:
; declare i8 @may_throw()
; declare i32 @__gxx_personality_v0(...)
; define i8 @switch(i8 %x) {
; entry:
;   %0 = alloca i8, align 1
;   store i8 %x, ptr %0, align 1
;   %1 = load i8, ptr %0, align 1
;   switch i8 %1, label %other [
;     i8 1, label %2
;     i8 2, label %3
;   ]
; other:
;   br label %join
; 2:
;   store i8 7, ptr %0, align 1
;   br label %join
; 3:
;   store i8 7, ptr %0, align 1
;   br label %join
; join:
;   %4 = load i8, ptr %0, align 1
;   ret i8 %4
; }
; define i8 @unwinding() personality ptr @__gxx_personality_v0 {
; entry:
;   %0 = alloca i8, align 1
;   %1 = alloca i8, align 1
;   store i8 0, ptr %1, align 1
;   %first = invoke i8 @may_throw() to label %second unwind label %pad
; second:
;   store i8 %first, ptr %1, align 1
;   %last = invoke i8 @may_throw() to label %2 unwind label %pad
; 2:
;   store i8 %last, ptr %0, align 1
;   br label %join
; pad:
;   %exception = landingpad { ptr, i32 } catch ptr null
;   %3 = load i8, ptr %1, align 1
;   store i8 %3, ptr %0, align 1
;   br label %join
; join:
;   %4 = load i8, ptr %0, align 1
;   ret i8 %4
; }
; define i8 @indirect(i8 %n) {
; entry:
;   %0 = alloca i8, align 1
;   %1 = alloca i8, align 1
;   store i8 0, ptr %1, align 1
;   br label %loop
; loop:
;   %2 = load i8, ptr %1, align 1
;   store i8 %2, ptr %0, align 1
;   %3 = load i8, ptr %0, align 1
;   %next = add i8 %3, 1
;   %again = icmp ult i8 %next, %n
;   %target = select i1 %again, ptr blockaddress(@indirect, %loop), ptr blockaddress(@indirect, %exit)
;   store i8 %next, ptr %1, align 1
;   indirectbr ptr %target, [label %loop, label %exit]
; exit:
;   %4 = load i8, ptr %0, align 1
;   ret i8 %4
; }
