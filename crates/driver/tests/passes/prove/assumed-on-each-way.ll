declare void @fail() noreturn
declare void @llvm.assume(i1)

; Each arm assumes that its own index is in bounds.
define void @either(i64 %i, i64 %j, i64 %length, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %i.fits = icmp ult i64 %i, %length
  call void @llvm.assume(i1 %i.fits)
  br label %join
right:
  %j.fits = icmp ult i64 %j, %length
  call void @llvm.assume(i1 %j.fits)
  br label %join
join:
  %index = phi i64 [ %i, %left ], [ %j, %right ]
  %fits = icmp ult i64 %index, %length
  br i1 %fits, label %done, label %failure
failure:
  call void @fail()
  unreachable
done:
  ret void
}
; expected:
; declare void @fail() noreturn
; define void @either(i64 %i, i64 %j, i64 %length, i1 %c) {
; entry:
;   br i1 %c, label %left, label %right
; left:
;   %i.fits = icmp ult i64 %i, %length
;   call void @llvm.assume(i1 %i.fits)
;   br label %join
; right:
;   %j.fits = icmp ult i64 %j, %length
;   call void @llvm.assume(i1 %j.fits)
;   br label %join
; join:
;   %index = phi i64 [ %i, %left ], [ %j, %right ]
;   br i1 true, label %done, label %failure
; done:
;   ret void
; failure:
;   unreachable
; }
; declare void @llvm.assume(i1)
