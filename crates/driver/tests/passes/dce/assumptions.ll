; passes: dce<assumptions>
declare void @llvm.assume(i1)
define i32 @f(i32 %x) {
  %small = icmp ult i32 %x, 9
  call void @llvm.assume(i1 %small)
  ret i32 %x
}
; expected:
; define i32 @f(i32 %x) {
;   ret i32 %x
; }
