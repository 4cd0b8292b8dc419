; Below a bound, a checked sum cannot wrap, a minimum is decided and a signed division is unsigned.
declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
declare void @use(i32, i1, i32, i32)
define void @forms(i32 %i, i32 %n, i32 %x) {
entry:
  %below = icmp ult i32 %i, %n
  %positive = icmp sgt i32 %x, 0
  %both = and i1 %below, %positive
  br i1 %both, label %body, label %exit
body:
  %pair = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %i, i32 1)
  %next = extractvalue { i32, i1 } %pair, 0
  %wrapped = extractvalue { i32, i1 } %pair, 1
  %least = call i32 @llvm.umin.i32(i32 %n, i32 %i)
  %third = sdiv i32 %x, 3
  call void @use(i32 %next, i1 %wrapped, i32 %least, i32 %third)
  br label %exit
exit:
  ret void
}
; expected:
; declare void @use(i32, i1, i32, i32)
; define void @forms(i32 %i, i32 %n, i32 %x) {
; entry:
;   %below = icmp ult i32 %i, %n
;   %positive = icmp sgt i32 %x, 0
;   %both = and i1 %below, %positive
;   br i1 %both, label %body, label %exit
; body:
;   %pair = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %i, i32 1)
;   %next = add nuw i32 %i, 1
;   %third = udiv i32 %x, 3
;   call void @use(i32 %next, i1 false, i32 %i, i32 %third)
;   br label %exit
; exit:
;   ret void
; }
; declare { i32, i1 } @llvm.uadd.with.overflow.i32(i32, i32)
