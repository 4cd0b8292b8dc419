; A copy may change the type of some bytes, so accesses that come to share them lose their types and scopes.
declare void @make(ptr captures(none))
define i32 @reinterpreted(i64 %i, i64 %j) {
  %floats = alloca [4 x float]
  %ints = alloca [4 x i32]
  %written = getelementptr float, ptr %floats, i64 %i
  store float 1.0, ptr %written, !tbaa !3, !alias.scope !7
  call void @llvm.memcpy.p0.p0.i64(ptr %ints, ptr %floats, i64 16, i1 false)
  %read = getelementptr i32, ptr %ints, i64 %j
  %bits = load i32, ptr %read, !tbaa !4, !noalias !7
  ret i32 %bits
}
define i32 @written_by_a_callee(i64 %j) {
  %floats = alloca [4 x float]
  %ints = alloca [4 x i32]
  call void @make(ptr %floats)
  call void @llvm.memcpy.p0.p0.i64(ptr %ints, ptr %floats, i64 16, i1 false)
  %read = getelementptr i32, ptr %ints, i64 %j
  %bits = load i32, ptr %read, !tbaa !4
  ret i32 %bits
}
!0 = !{!"root"}
!1 = !{!"float", !0, i64 0}
!2 = !{!"int", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{!"domain"}
!6 = !{!"scope", !5}
!7 = !{!6}
; expected:
; declare void @make(ptr captures(none))
; define i32 @reinterpreted(i64 %i, i64 %j) {
;   %ints = alloca [4 x i32], align 4
;   %written = getelementptr [4 x i8], ptr %ints, i64 %i
;   store float 1.000000e+00, ptr %written, align 4
;   %read = getelementptr [4 x i8], ptr %ints, i64 %j
;   %bits = load i32, ptr %read, align 4, !tbaa !2, !noalias !5
;   ret i32 %bits
; }
; define i32 @written_by_a_callee(i64 %j) {
;   %ints = alloca [4 x i32], align 4
;   call void @make(ptr %ints)
;   %read = getelementptr [4 x i8], ptr %ints, i64 %j
;   %bits = load i32, ptr %read, align 4
;   ret i32 %bits
; }
; !0 = !{!"root"}
; !1 = !{!"int", !0, i64 0}
; !2 = !{!1, !1, i64 0}
; !3 = !{!"domain"}
; !4 = !{!"scope", !3}
; !5 = !{!4}
