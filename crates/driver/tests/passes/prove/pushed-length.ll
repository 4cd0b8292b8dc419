declare void @fail() noreturn

; A length that has just led to an element cannot wrap.
define void @in_bounds(ptr %p, i64 noundef %first, i1 noundef %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %push ]
  %length = phi i64 [ %first, %entry ], [ %longer, %push ]
  %more = icmp ult i64 %i, %first
  br i1 %more, label %check, label %done
check:
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %push, label %failure
push:
  %end = getelementptr inbounds nuw i8, ptr %p, i64 %length
  store i8 0, ptr %end
  %longer = add i64 %length, 1
  %next = add i64 %i, 1
  br label %loop
failure:
  call void @fail()
  unreachable
done:
  ret void
}

; Without the flags, it may.
define void @wrapping(ptr %p, i64 noundef %first, i1 noundef %c) {
entry:
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %push ]
  %length = phi i64 [ %first, %entry ], [ %longer, %push ]
  %more = icmp ult i64 %i, %first
  br i1 %more, label %check, label %done
check:
  %fits = icmp ult i64 %i, %length
  br i1 %fits, label %push, label %failure
push:
  %end = getelementptr i8, ptr %p, i64 %length
  store i8 0, ptr %end
  %longer = add i64 %length, 1
  %next = add i64 %i, 1
  br label %loop
failure:
  call void @fail()
  unreachable
done:
  ret void
}
; expected:
; declare void @fail() noreturn
; define void @in_bounds(ptr %p, i64 noundef %first, i1 noundef %c) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %push ]
;   %length = phi i64 [ %first, %entry ], [ %longer, %push ]
;   %more = icmp ult i64 %i, %first
;   br i1 %more, label %check, label %done
; check:
;   br i1 true, label %push, label %failure
; push:
;   %end = getelementptr inbounds nuw i8, ptr %p, i64 %length
;   store i8 0, ptr %end, align 1
;   %longer = add i64 %length, 1
;   %next = add nuw i64 %i, 1
;   br label %loop
; failure:
;   unreachable
; done:
;   ret void
; }
; define void @wrapping(ptr %p, i64 noundef %first, i1 noundef %c) {
; entry:
;   br label %loop
; loop:
;   %i = phi i64 [ 0, %entry ], [ %next, %push ]
;   %length = phi i64 [ %first, %entry ], [ %longer, %push ]
;   %more = icmp ult i64 %i, %first
;   br i1 %more, label %check, label %done
; check:
;   %fits = icmp ult i64 %i, %length
;   br i1 %fits, label %push, label %failure
; push:
;   %end = getelementptr i8, ptr %p, i64 %length
;   store i8 0, ptr %end, align 1
;   %longer = add i64 %length, 1
;   %next = add nuw i64 %i, 1
;   br label %loop
; failure:
;   call void @fail()
;   unreachable
; done:
;   ret void
; }
