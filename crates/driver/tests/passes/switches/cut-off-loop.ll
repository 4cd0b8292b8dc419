; A repeated case is the only way into a loop of tests, which is cut off while the pass still means to visit it.
declare void @hit()
define void @f(i32 %x) {
entry:
  %c1 = icmp eq i32 %x, 1
  br i1 %c1, label %a, label %b1
b1:
  %c2 = icmp eq i32 %x, 2
  br i1 %c2, label %a, label %b2
b2:
  %c3 = icmp eq i32 %x, 1
  br i1 %c3, label %spin, label %done
spin:
  %c4 = icmp eq i32 %x, 5
  br i1 %c4, label %a, label %spin
a:
  call void @hit()
  br label %done
done:
  ret void
}
; expected:
; declare void @hit()
; define void @f(i32 %x) {
; entry:
;   %0 = freeze i32 %x
;   switch i32 %0, label %1 [
;     i32 1, label %2
;     i32 2, label %3
;   ]
; 1:
;   br label %done
; 2:
;   br label %a
; 3:
;   br label %a
; a:
;   call void @hit()
;   br label %done
; done:
;   ret void
; }
