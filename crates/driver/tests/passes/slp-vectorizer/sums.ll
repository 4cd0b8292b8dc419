; Four sums take in adjacent numbers. They are packed although their results are not stored.
declare void @use(float, float, float, float)
define void @sums(ptr %from, ptr %end) {
entry:
  br label %loop
loop:
  %at0 = phi ptr [ %from, %entry ], [ %next, %loop ]
  %sum2 = phi float [ 0.0, %entry ], [ %more2, %loop ]
  %sum0 = phi float [ 0.0, %entry ], [ %more0, %loop ]
  %sum3 = phi float [ 0.0, %entry ], [ %more3, %loop ]
  %sum1 = phi float [ 0.0, %entry ], [ %more1, %loop ]
  %x0 = load float, ptr %at0
  %y0 = fmul float %x0, %x0
  %more0 = fadd float %sum0, %y0
  %at1 = getelementptr float, ptr %at0, i64 1
  %x1 = load float, ptr %at1
  %y1 = fmul float %x1, %x1
  %more1 = fadd float %sum1, %y1
  %at2 = getelementptr float, ptr %at0, i64 2
  %x2 = load float, ptr %at2
  %y2 = fmul float %x2, %x2
  %more2 = fadd float %sum2, %y2
  %at3 = getelementptr float, ptr %at0, i64 3
  %x3 = load float, ptr %at3
  %y3 = fmul float %x3, %x3
  %more3 = fadd float %sum3, %y3
  %next = getelementptr float, ptr %at0, i64 4
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  call void @use(float %more0, float %more1, float %more2, float %more3)
  ret void
}
; expected:
; declare void @use(float, float, float, float)
; define void @sums(ptr %from, ptr %end) {
; entry:
;   br label %loop
; loop:
;   %0 = phi <4 x float> [ zeroinitializer, %entry ], [ %3, %loop ]
;   %at0 = phi ptr [ %from, %entry ], [ %next, %loop ]
;   %1 = load <4 x float>, ptr %at0, align 4
;   %2 = fmul <4 x float> %1, %1
;   %3 = fadd <4 x float> %0, %2
;   %more0 = extractelement <4 x float> %3, i64 0
;   %more1 = extractelement <4 x float> %3, i64 1
;   %more2 = extractelement <4 x float> %3, i64 2
;   %more3 = extractelement <4 x float> %3, i64 3
;   %next = getelementptr i8, ptr %at0, i64 16
;   %done = icmp eq ptr %next, %end
;   br i1 %done, label %exit, label %loop
; exit:
;   call void @use(float %more0, float %more1, float %more2, float %more3)
;   ret void
; }
