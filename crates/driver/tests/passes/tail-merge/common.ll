; passes: tail-merge<arms>
declare void @work(i32)
; The load rises, and the store and the sum sink.
define void @both_ends(i1 %c, ptr %p, i32 %x, i32 %y) {
  br i1 %c, label %a, label %b
a:
  %la = load i32, ptr %p, !range !{i32 0, i32 9}
  %sa = add nsw i32 %la, %x
  store i32 %sa, ptr %p
  br label %done
b:
  %lb = load i32, ptr %p
  %sb = add i32 %lb, %y
  store i32 %sb, ptr %p
  br label %done
done:
  ret void
}
; One load comes after a call. The sums cannot sink either, since one has another use.
define i32 @obstructed(i1 %c, ptr %p, i32 %x) {
  br i1 %c, label %a, label %b
a:
  call void @work(i32 0)
  %la = load i32, ptr %p
  %sa = add i32 %la, %x
  br label %done
b:
  %lb = load i32, ptr %p
  %sb = add i32 %lb, %x
  br label %done
done:
  %sum = phi i32 [ %sa, %a ], [ %sb, %b ]
  %other = phi i32 [ %sa, %a ], [ 0, %b ]
  %result = xor i32 %sum, %other
  ret i32 %result
}
; expected:
; declare void @work(i32)
; define void @both_ends(i1 %c, ptr %p, i32 %x, i32 %y) {
;   %la = load i32, ptr %p, align 4
;   br i1 %c, label %a, label %b
; a:
;   br label %done
; b:
;   br label %done
; done:
;   %1 = phi i32 [ %x, %a ], [ %y, %b ]
;   %sa = add i32 %la, %1
;   store i32 %sa, ptr %p, align 4
;   ret void
; }
; define i32 @obstructed(i1 %c, ptr %p, i32 %x) {
;   br i1 %c, label %a, label %b
; a:
;   call void @work(i32 0)
;   %la = load i32, ptr %p, align 4
;   %sa = add i32 %la, %x
;   br label %done
; b:
;   %lb = load i32, ptr %p, align 4
;   %sb = add i32 %lb, %x
;   br label %done
; done:
;   %sum = phi i32 [ %sa, %a ], [ %sb, %b ]
;   %other = phi i32 [ %sa, %a ], [ 0, %b ]
;   %result = xor i32 %sum, %other
;   ret i32 %result
; }
