; Checked arithmetic becomes one plain operation if only one of its halves is needed.
define i8 @result(i8 %a, i8 %b) {
  %checked = call { i8, i1 } @llvm.umul.with.overflow.i8(i8 %a, i8 %b)
  %result = extractvalue { i8, i1 } %checked, 0
  %unused = extractvalue { i8, i1 } %checked, 1
  ret i8 %result
}

define void @flags(i8 %a, i8 %b, ptr %out) {
  %difference = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
  %borrows = extractvalue { i8, i1 } %difference, 1
  store volatile i1 %borrows, ptr %out
  %sum = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 200)
  %carries = extractvalue { i8, i1 } %sum, 1
  store volatile i1 %carries, ptr %out
  %lowered = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %a, i8 -3)
  %too_low = extractvalue { i8, i1 } %lowered, 1
  store volatile i1 %too_low, ptr %out
  %raised = call { i8, i1 } @llvm.ssub.with.overflow.i8(i8 %a, i8 -128)
  %too_high = extractvalue { i8, i1 } %raised, 1
  store volatile i1 %too_high, ptr %out
  ret void
}

define i1 @both(i8 %a, i8 %b, ptr %out) {
  %checked = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
  %result = extractvalue { i8, i1 } %checked, 0
  %flag = extractvalue { i8, i1 } %checked, 1
  store i8 %result, ptr %out
  ret i1 %flag
}

define i1 @both_with_a_constant(i8 %a, ptr %out) {
  %checked = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 9)
  %result = extractvalue { i8, i1 } %checked, 0
  %flag = extractvalue { i8, i1 } %checked, 1
  store i1 %flag, ptr %out
  store i8 %result, ptr %out
  %is_zero = icmp eq i8 %result, 0
  ret i1 %is_zero
}
; expected:
; define i8 @result(i8 %a, i8 %b) {
;   %result = mul i8 %a, %b
;   ret i8 %result
; }
; define void @flags(i8 %a, i8 %b, ptr %out) {
;   %borrows = icmp ult i8 %a, %b
;   store volatile i1 %borrows, ptr %out, align 1
;   %carries = icmp ugt i8 %a, 55
;   store volatile i1 %carries, ptr %out, align 1
;   %too_low = icmp slt i8 %a, -125
;   store volatile i1 %too_low, ptr %out, align 1
;   %too_high = icmp sgt i8 %a, -1
;   store volatile i1 %too_high, ptr %out, align 1
;   ret void
; }
; define i1 @both(i8 %a, i8 %b, ptr %out) {
;   %checked = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %a, i8 %b)
;   %result = extractvalue { i8, i1 } %checked, 0
;   %flag = extractvalue { i8, i1 } %checked, 1
;   store i8 %result, ptr %out, align 1
;   ret i1 %flag
; }
; define i1 @both_with_a_constant(i8 %a, ptr %out) {
;   %checked = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %a, i8 9)
;   %result = extractvalue { i8, i1 } %checked, 0
;   %flag = extractvalue { i8, i1 } %checked, 1
;   store i1 %flag, ptr %out, align 1
;   store i8 %result, ptr %out, align 1
;   %is_zero = icmp eq i8 %result, 0
;   ret i1 %is_zero
; }
; declare { i8, i1 } @llvm.uadd.with.overflow.i8(i8, i8)
; declare { i8, i1 } @llvm.usub.with.overflow.i8(i8, i8)
