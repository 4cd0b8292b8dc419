; Storing the same bits with another tag changes the memory's type, so only the second store goes.
define void @retype(ptr %p, ptr %q) {
  %a = load i32, ptr %p, !tbaa !3
  store i32 %a, ptr %p, !tbaa !4
  %b = load i32, ptr %q, !tbaa !3
  store i32 %b, ptr %q, !tbaa !3
  ret void
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!"float", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
; expected:
; define void @retype(ptr %p, ptr %q) {
;   %a = load i32, ptr %p, align 4, !tbaa !3
;   store i32 %a, ptr %p, align 4, !tbaa !4
;   %b = load i32, ptr %q, align 4, !tbaa !3
;   ret void
; }
; !0 = !{!"root"}
; !1 = !{!"int", !0, i64 0}
; !2 = !{!"float", !0, i64 0}
; !3 = !{!1, !1, i64 0}
; !4 = !{!2, !2, i64 0}
