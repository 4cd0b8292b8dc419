; A pure call goes only if it also ends. A slot that is only written goes with its writes.
declare i32 @ends(i32) memory(none) nounwind willreturn
declare i32 @may_spin(i32) memory(none) nounwind
define i32 @unused(i32 %a, i64 %i, ptr %p) {
  %slot = alloca [4 x i32]
  %at = getelementptr i32, ptr %slot, i64 %i
  %product = mul i32 %a, %a
  store i32 %product, ptr %at
  %x = call i32 @ends(i32 %a)
  %y = call i32 @may_spin(i32 %a)
  %z = load volatile i32, ptr %p
  ret i32 %a
}
; expected:
; declare i32 @ends(i32) nounwind willreturn memory(none)
; declare i32 @may_spin(i32) nounwind memory(none)
; define i32 @unused(i32 %a, i64 %i, ptr %p) {
;   %y = call i32 @may_spin(i32 %a)
;   %z = load volatile i32, ptr %p, align 4
;   ret i32 %a
; }
