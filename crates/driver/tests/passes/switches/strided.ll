; passes: switches<tables>
define i32 @by_eights(i32 %x) {
  switch i32 %x, label %done [ i32 -16, label %a  i32 -8, label %b  i32 0, label %c  i32 16, label %a ]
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
; expected:
; define i32 @by_eights(i32 %x) {
;   %1 = add i32 %x, 16
;   %2 = call i32 @llvm.fshr.i32(i32 %1, i32 %1, i32 3)
;   %3 = icmp ult i32 %2, 5
;   br i1 %3, label %4, label %done
; 4:
;   %5 = zext i32 %2 to i64
;   %6 = icmp ult i64 %5, 5
;   call void @llvm.assume(i1 %6)
;   %7 = extractelement <5 x i32> <i32 100000, i32 -7, i32 12, i32 0, i32 100000>, i64 %5
;   br label %done
; done:
;   %result = phi i32 [ 0, %0 ], [ %7, %4 ]
;   ret i32 %result
; }
; declare void @llvm.assume(i1)
; declare i32 @llvm.fshr.i32(i32, i32, i32)
