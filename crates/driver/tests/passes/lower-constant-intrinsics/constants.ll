; passes: lower-constant-intrinsics<is-constant>
define i1 @unknown(i32 %x) {
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  ret i1 %known
}
define i1 @known() {
  %known = call i1 @llvm.is.constant.i32(i32 3)
  ret i1 %known
}
; expected:
; define i1 @unknown(i32 %x) {
;   ret i1 false
; }
; define i1 @known() {
;   ret i1 true
; }
