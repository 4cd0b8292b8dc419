; passes: switches,simplifycfg
; The cases straddle zero. One phi is linear in them, and the other fits in a word.
define i32 @linear_and_packed(i8 %x) {
  switch i8 %x, label %done [ i8 -1, label %a  i8 0, label %b  i8 1, label %c ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %line = phi i32 [ 0, %0 ], [ 7, %a ], [ 10, %b ], [ 13, %c ]
  %bits = phi i32 [ 0, %0 ], [ 5, %a ], [ 1, %b ], [ 9, %c ]
  %result = xor i32 %line, %bits
  ret i32 %result
}
; The holes take the default's value.
define i1 @is_space(i8 %c) {
  switch i8 %c, label %done [ i8 9, label %yes  i8 10, label %yes  i8 13, label %yes  i8 32, label %yes ]
yes:
  br label %done
done:
  %result = phi i1 [ false, %0 ], [ true, %yes ]
  ret i1 %result
}
; Every value has a case, so there is nothing to check.
define i8 @complete(i2 %x) {
  switch i2 %x, label %done [ i2 0, label %a  i2 1, label %b  i2 2, label %b  i2 3, label %a ]
a:
  br label %done
b:
  br label %done
done:
  %result = phi i8 [ 0, %0 ], [ 1, %a ], [ 2, %b ]
  ret i8 %result
}
declare void @fail()
; The hole at 2 must still fail.
define i8 @hole(i8 %x) {
  switch i8 %x, label %other [ i8 0, label %a  i8 1, label %done  i8 3, label %a ]
other:
  call void @fail()
  ret i8 0
a:
  br label %done
done:
  %result = phi i8 [ 1, %0 ], [ 2, %a ]
  ret i8 %result
}
; expected:
; define i32 @linear_and_packed(i8 %x) {
;   %1 = add i8 %x, 1
;   %2 = icmp ult i8 %1, 3
;   br i1 %2, label %3, label %done
; 3:
;   %4 = zext i8 %1 to i32
;   %5 = mul i32 %4, 3
;   %6 = add i32 %5, 7
;   %7 = zext i8 %1 to i32
;   %8 = shl i32 %7, 2
;   %9 = lshr i32 2325, %8
;   %10 = and i32 %9, 15
;   br label %done
; done:
;   %line = phi i32 [ 0, %0 ], [ %6, %3 ]
;   %bits = phi i32 [ 0, %0 ], [ %10, %3 ]
;   %result = xor i32 %line, %bits
;   ret i32 %result
; }
; define i1 @is_space(i8 %c) {
;   %1 = add i8 %c, -9
;   %2 = icmp ult i8 %1, 24
;   br i1 %2, label %3, label %done
; 3:
;   %4 = zext i8 %1 to i32
;   %5 = lshr i32 8388627, %4
;   %6 = and i32 %5, 1
;   %7 = trunc i32 %5 to i1
;   br label %done
; done:
;   %result = phi i1 [ false, %0 ], [ %7, %3 ]
;   ret i1 %result
; }
; define i8 @complete(i2 %x) {
;   %1 = zext i2 %x to i32
;   %2 = shl i32 %1, 1
;   %3 = lshr i32 105, %2
;   %4 = and i32 %3, 3
;   %result = trunc i32 %4 to i8
;   ret i8 %result
; }
; declare void @fail()
; define i8 @hole(i8 %x) {
;   switch i8 %x, label %other [
;     i8 0, label %a
;     i8 1, label %done
;     i8 3, label %a
;   ]
; other:
;   call void @fail()
;   ret i8 0
; a:
;   br label %done
; done:
;   %result = phi i8 [ 1, %0 ], [ 2, %a ]
;   ret i8 %result
; }
