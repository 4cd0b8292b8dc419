; passes: loop-unroll<full>,simplify,sroa,simplifycfg
; With constant indices, the array becomes values.
define i32 @squares(i32 %x) {
entry:
  %out = alloca [3 x i32]
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %next, %loop ]
  %at = getelementptr inbounds i32, ptr %out, i64 %i
  %k = trunc i64 %i to i32
  %v = mul i32 %x, %k
  store i32 %v, ptr %at
  %next = add nuw i64 %i, 1
  %more = icmp ult i64 %next, 3
  br i1 %more, label %loop, label %exit
exit:
  %last = getelementptr i32, ptr %out, i64 2
  %r = load i32, ptr %last
  ret i32 %r
}
; expected:
; define i32 @squares(i32 %x) {
; entry:
;   %v = shl i32 %x, 1
;   ret i32 %v
; }
