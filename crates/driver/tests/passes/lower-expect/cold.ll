declare void @grow() cold
define void @sometimes(i1 %full) {
  br i1 %full, label %slow, label %done
slow:
  br label %call
call:
  call void @grow()
  br label %done
done:
  ret void
}
define void @always() {
  call void @grow()
  ret void
}
; expected:
; declare void @grow() cold
; define void @sometimes(i1 %full) {
;   br i1 %full, label %slow, label %done, !prof !{!"branch_weights", i32 1, i32 64}
; slow:
;   br label %call
; call:
;   call void @grow()
;   br label %done
; done:
;   ret void
; }
; define void @always() cold {
;   call void @grow()
;   ret void
; }
