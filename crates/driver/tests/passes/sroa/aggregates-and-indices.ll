; passes: sroa,simplify,dce
; Whole aggregates are accessed member by member. A variable index keeps the slot.
define i64 @member({ i8, i64 } %pair) {
  %slot = alloca { i8, i64 }
  store { i8, i64 } %pair, ptr %slot
  %field = getelementptr { i8, i64 }, ptr %slot, i32 0, i32 1
  %r = load i64, ptr %field
  ret i64 %r
}
define i8 @indexed(i64 %i) {
  %slot = alloca [2 x i8]
  store i16 258, ptr %slot
  %at = getelementptr i8, ptr %slot, i64 %i
  %r = load i8, ptr %at
  ret i8 %r
}
; expected:
; define i64 @member({ i8, i64 } %pair) {
;   %slot = extractvalue { i8, i64 } %pair, 1
;   ret i64 %slot
; }
; define i8 @indexed(i64 %i) {
;   %slot = alloca [2 x i8], align 1
;   store i16 258, ptr %slot, align 2
;   %at = getelementptr i8, ptr %slot, i64 %i
;   %r = load i8, ptr %at, align 1
;   ret i8 %r
; }
