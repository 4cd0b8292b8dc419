; The hint becomes weights, through the comparison that clang puts after it.
declare i64 @llvm.expect.i64(i64, i64)
define i32 @unlikely(i64 %x) {
  %hinted = call i64 @llvm.expect.i64(i64 %x, i64 0)
  %c = icmp ne i64 %hinted, 0
  br i1 %c, label %rare, label %usual
rare:
  ret i32 1
usual:
  ret i32 0
}
; expected:
; define i32 @unlikely(i64 %x) {
;   %c = icmp ne i64 %x, 0
;   br i1 %c, label %rare, label %usual, !prof !{!"branch_weights", i32 1, i32 2000}
; rare:
;   ret i32 1
; usual:
;   ret i32 0
; }
