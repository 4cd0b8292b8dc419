; passes: if-conversion<idioms>
define i32 @least(i32 %a, i32 %b) {
  %less = icmp slt i32 %b, %a
  br i1 %less, label %second, label %done
second:
  br label %done
done:
  %result = phi i32 [ %a, %0 ], [ %b, %second ]
  ret i32 %result
}
define ptr @by_reference(ptr %p, ptr %q) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %less = icmp slt i32 %b, %a
  br i1 %less, label %second, label %done
second:
  br label %done
done:
  %result = phi ptr [ %p, %0 ], [ %q, %second ]
  ret ptr %result
}
; A caller will test this tag, which threading can then decide.
define i32 @tag(i32 %a, i32 %b) {
  %less = icmp slt i32 %b, %a
  br i1 %less, label %second, label %done
second:
  br label %done
done:
  %result = phi i32 [ 3, %0 ], [ 4, %second ]
  ret i32 %result
}
; expected:
; define i32 @least(i32 %a, i32 %b) {
;   %less = icmp slt i32 %b, %a
;   %result = call i32 @llvm.smin.i32(i32 %b, i32 %a)
;   ret i32 %result
; }
; define ptr @by_reference(ptr %p, ptr %q) {
;   %a = load i32, ptr %p, align 4
;   %b = load i32, ptr %q, align 4
;   %less = icmp slt i32 %b, %a
;   %result = select i1 %less, ptr %q, ptr %p
;   ret ptr %result
; }
; define i32 @tag(i32 %a, i32 %b) {
;   %less = icmp slt i32 %b, %a
;   br i1 %less, label %second, label %done
; second:
;   br label %done
; done:
;   %result = phi i32 [ 3, %0 ], [ 4, %second ]
;   ret i32 %result
; }
; declare i32 @llvm.smin.i32(i32, i32)
