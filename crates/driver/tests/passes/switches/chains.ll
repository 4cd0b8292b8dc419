; passes: switches,simplifycfg
declare void @use(i32)
; The second test of 1 can never hold, and the phi tells the two ways to %done apart.
define i32 @chain(i32 %x) {
  %one = icmp eq i32 %x, 1
  br i1 %one, label %done, label %second
second:
  %not_four = icmp ne i32 %x, 4
  %not_nine = icmp ne i32 %x, 9
  %neither = select i1 %not_four, i1 %not_nine, i1 false
  br i1 %neither, label %third, label %call
third:
  switch i32 %x, label %done [ i32 1, label %call  i32 7, label %call ]
call:
  call void @use(i32 %x)
  br label %done
done:
  %result = phi i32 [ 10, %0 ], [ 20, %third ], [ 30, %call ]
  ret i32 %result
}
; Something happens between the tests.
define void @interrupted(i32 %x) {
  %one = icmp eq i32 %x, 1
  br i1 %one, label %done, label %second
second:
  call void @use(i32 0)
  switch i32 %x, label %done [ i32 2, label %call  i32 7, label %call ]
call:
  call void @use(i32 %x)
  br label %done
done:
  ret void
}
; expected:
; declare void @use(i32)
; define i32 @chain(i32 %x) {
;   %1 = freeze i32 %x
;   switch i32 %1, label %2 [
;     i32 1, label %done
;     i32 4, label %call
;     i32 9, label %call
;     i32 7, label %call
;   ]
; 2:
;   br label %done
; call:
;   call void @use(i32 %x)
;   br label %done
; done:
;   %result = phi i32 [ 10, %0 ], [ 20, %2 ], [ 30, %call ]
;   ret i32 %result
; }
; define void @interrupted(i32 %x) {
;   %one = icmp eq i32 %x, 1
;   br i1 %one, label %done, label %second
; second:
;   call void @use(i32 0)
;   switch i32 %x, label %done [
;     i32 2, label %call
;     i32 7, label %call
;   ]
; call:
;   call void @use(i32 %x)
;   br label %done
; done:
;   ret void
; }
