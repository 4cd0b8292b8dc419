; passes: jump-threading,simplifycfg
; Each edge that knows the flag goes straight on, and the payload is put back into SSA form.
declare void @use(i32)
define void @option(i32 %x, i1 %unknown) {
entry:
  switch i32 %x, label %test [ i32 0, label %none
                               i32 1, label %some ]
none:
  br label %test
some:
  br label %test
test:
  %found = phi i1 [ %unknown, %entry ], [ false, %none ], [ true, %some ]
  %payload = phi i32 [ %x, %entry ], [ undef, %none ], [ 42, %some ]
  br i1 %found, label %yes, label %no
yes:
  call void @use(i32 %payload)
  ret void
no:
  ret void
}
; expected:
; declare void @use(i32)
; define void @option(i32 %x, i1 %unknown) {
; entry:
;   switch i32 %x, label %test [
;     i32 0, label %no
;     i32 1, label %yes
;   ]
; test:
;   br i1 %unknown, label %yes, label %no
; no:
;   ret void
; yes:
;   %payload = phi i32 [ 42, %entry ], [ %x, %test ]
;   call void @use(i32 %payload)
;   ret void
; }
