; passes: switches<three-way>
declare void @use(i32)
define void @f(i32 %a, i32 %b) {
  %order = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
  switch i8 %order, label %greater [ i8 -1, label %less  i8 0, label %equal ], !prof !{!"branch_weights", i32 1, i32 2, i32 1}
less:
  call void @use(i32 -1)
  ret void
equal:
  ret void
greater:
  call void @use(i32 1)
  ret void
}
; expected:
; declare void @use(i32)
; define void @f(i32 %a, i32 %b) {
;   %order = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
;   br label %1
; 1:
;   %2 = icmp ult i32 %a, %b
;   br i1 %2, label %3, label %4, !prof !{!"branch_weights", i32 536870912, i32 536870912}
; 3:
;   br label %less
; less:
;   call void @use(i32 -1)
;   ret void
; 4:
;   %5 = icmp ugt i32 %a, %b
;   br i1 %5, label %6, label %7, !prof !{!"branch_weights", i32 268435456, i32 268435456}
; 6:
;   br label %greater
; greater:
;   call void @use(i32 1)
;   ret void
; 7:
;   br label %equal
; equal:
;   ret void
; }
; declare i8 @llvm.ucmp.i8.i32(i32, i32)
