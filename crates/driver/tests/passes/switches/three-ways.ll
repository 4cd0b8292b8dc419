; passes: switches<three-way>
; Three destinations need two tests, and two need one.
define i32 @three(i32 %a, i32 %b) {
entry:
  %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
  switch i8 %order, label %never [ i8 -1, label %less  i8 0, label %join  i8 1, label %greater ]
never:
  unreachable
less:
  br label %join
greater:
  br label %join
join:
  %result = phi i32 [ 10, %less ], [ 20, %entry ], [ 30, %greater ]
  ret i32 %result
}
define i32 @two(i32 %a, i32 %b) {
entry:
  %order = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
  switch i8 %order, label %greater [ i8 -1, label %join  i8 0, label %join ]
greater:
  br label %join
join:
  %result = phi i32 [ 10, %entry ], [ 10, %entry ], [ 30, %greater ]
  ret i32 %result
}
; expected:
; define i32 @three(i32 %a, i32 %b) {
; entry:
;   %order = call i8 @llvm.scmp.i8.i32(i32 %a, i32 %b)
;   br label %0
; 0:
;   %1 = icmp slt i32 %a, %b
;   br i1 %1, label %2, label %3
; 2:
;   br label %less
; less:
;   br label %join
; 3:
;   %4 = icmp sgt i32 %a, %b
;   br i1 %4, label %5, label %6
; 5:
;   br label %greater
; greater:
;   br label %join
; 6:
;   br label %join
; join:
;   %result = phi i32 [ 10, %less ], [ 30, %greater ], [ 20, %6 ]
;   ret i32 %result
; }
; define i32 @two(i32 %a, i32 %b) {
; entry:
;   %order = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
;   br label %0
; 0:
;   %1 = icmp ugt i32 %a, %b
;   br i1 %1, label %2, label %3
; 2:
;   br label %greater
; greater:
;   br label %join
; 3:
;   br label %join
; join:
;   %result = phi i32 [ 30, %greater ], [ 10, %3 ]
;   ret i32 %result
; }
; declare i8 @llvm.scmp.i8.i32(i32, i32)
; declare i8 @llvm.ucmp.i8.i32(i32, i32)
