define i32 @readable(ptr align 4 dereferenceable(8) %p, i1 %c) {
  br i1 %c, label %load, label %done
load:
  %field = getelementptr inbounds i8, ptr %p, i64 4
  %value = load i32, ptr %field, !noundef !{}
  br label %done
done:
  %result = phi i32 [ 15, %0 ], [ %value, %load ]
  ret i32 %result
}
; The inner pointer is good only if the branch is taken.
define i32 @promised_in_the_arm(ptr align 8 dereferenceable(8) %p, i1 %c) {
  br i1 %c, label %load, label %done
load:
  %inner = load ptr, ptr %p, !dereferenceable !{i64 4}, !align !{i64 4}
  %value = load i32, ptr %inner
  br label %done
done:
  %result = phi i32 [ 15, %0 ], [ %value, %load ]
  ret i32 %result
}
define i32 @nested(i1 %a, i1 %b, i32 %x, i32 %y) {
  br i1 %a, label %outer, label %done
outer:
  br i1 %b, label %inner, label %join
inner:
  br label %join
join:
  %chosen = phi i32 [ %x, %outer ], [ %y, %inner ]
  %more = add i32 %chosen, 1
  br label %done
done:
  %result = phi i32 [ 0, %0 ], [ %more, %join ]
  ret i32 %result
}
; expected:
; define i32 @readable(ptr align 4 dereferenceable(8) %p, i1 %c) {
;   %field = getelementptr inbounds i8, ptr %p, i64 4
;   %value = load i32, ptr %field, align 4
;   %result = select i1 %c, i32 %value, i32 15
;   ret i32 %result
; }
; define i32 @promised_in_the_arm(ptr align 8 dereferenceable(8) %p, i1 %c) {
;   br i1 %c, label %load, label %done
; load:
;   %inner = load ptr, ptr %p, align 8, !dereferenceable !{i64 4}, !align !{i64 4}
;   %value = load i32, ptr %inner, align 4
;   br label %done
; done:
;   %result = phi i32 [ 15, %0 ], [ %value, %load ]
;   ret i32 %result
; }
; define i32 @nested(i1 %a, i1 %b, i32 %x, i32 %y) {
;   %chosen = select i1 %b, i32 %y, i32 %x
;   %more = add i32 %chosen, 1
;   %result = select i1 %a, i32 %more, i32 0
;   ret i32 %result
; }
