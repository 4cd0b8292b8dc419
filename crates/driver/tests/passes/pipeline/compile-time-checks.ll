; `llvm.is.constant` sees the answers of `llvm.objectsize`, and what a dominating test has shown.
declare i64 @llvm.objectsize.i64.p0(ptr, i1, i1, i1) nounwind willreturn memory(none)

define i1 @room(ptr %unknown) {
  %room = call i64 @llvm.objectsize.i64.p0(ptr %unknown, i1 false, i1 true, i1 false)
  %small = icmp ult i64 %room, 32
  %known = call i1 @llvm.is.constant.i1(i1 %small)
  ret i1 %known
}

define i1 @tested(i32 %x) {
  %five = icmp eq i32 %x, 5
  br i1 %five, label %ask, label %other
ask:
  %known = call i1 @llvm.is.constant.i32(i32 %x)
  ret i1 %known
other:
  ret i1 true
}
; expected:
; define i1 @room(ptr readnone captures(none) %unknown) local_unnamed_addr nounwind willreturn memory(none) {
;   ret i1 true
; }
; define i1 @tested(i32 %x) local_unnamed_addr nounwind willreturn memory(none) {
;   ret i1 true
; }
