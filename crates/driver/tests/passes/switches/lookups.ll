; passes: switches<tables>
@shared = global i32 0
@own = thread_local global i32 0
define i32 @numbers(i32 %x)  {
  switch i32 %x, label %done [ i32 3, label %a  i32 4, label %b  i32 5, label %c  i32 7, label %a ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %result = phi i32 [ 0, %0 ], [ 100000, %a ], [ -7, %b ], [ 12, %c ]
  ret i32 %result
}
; A thread's variable has no one address.
define ptr @per_thread(i32 %x)  {
  switch i32 %x, label %done [ i32 3, label %a  i32 4, label %b  i32 5, label %c  i32 7, label %a ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %result = phi ptr [ null, %0 ], [ @own, %a ], [ @shared, %b ], [ @shared, %c ]
  ret ptr %result
}
define double @forbidden(i32 %x) "no-jump-tables"="true" {
  switch i32 %x, label %done [ i32 3, label %a  i32 4, label %b  i32 5, label %c  i32 7, label %a ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %result = phi double [ 0.0, %0 ], [ 1.0, %a ], [ 2.0, %b ], [ 4.0, %c ]
  ret double %result
}
; expected:
; @shared = global i32 0
; @own = thread_local global i32 0
; define i32 @numbers(i32 %x) {
;   %1 = add i32 %x, -3
;   %2 = icmp ult i32 %1, 5
;   br i1 %2, label %3, label %done
; 3:
;   %4 = zext i32 %1 to i64
;   %5 = icmp ult i64 %4, 5
;   call void @llvm.assume(i1 %5)
;   %6 = extractelement <5 x i32> <i32 100000, i32 -7, i32 12, i32 0, i32 100000>, i64 %4
;   br label %done
; done:
;   %result = phi i32 [ 0, %0 ], [ %6, %3 ]
;   ret i32 %result
; }
; define ptr @per_thread(i32 %x) {
;   switch i32 %x, label %done [
;     i32 3, label %a
;     i32 4, label %b
;     i32 5, label %c
;     i32 7, label %a
;   ]
; b:
;   br label %done
; c:
;   br label %done
; a:
;   br label %done
; done:
;   %result = phi ptr [ null, %0 ], [ @shared, %b ], [ @shared, %c ], [ @own, %a ]
;   ret ptr %result
; }
; define double @forbidden(i32 %x) #0 {
;   switch i32 %x, label %done [
;     i32 3, label %a
;     i32 4, label %b
;     i32 5, label %c
;     i32 7, label %a
;   ]
; b:
;   br label %done
; c:
;   br label %done
; a:
;   br label %done
; done:
;   %result = phi double [ 0.000000e+00, %0 ], [ 2.000000e+00, %b ], [ 4.000000e+00, %c ], [ 1.000000e+00, %a ]
;   ret double %result
; }
; declare void @llvm.assume(i1)
; attributes #0 = { "no-jump-tables"="true" }
