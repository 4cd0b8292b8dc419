; passes: tail-merge<arms>
@handlers = constant [3 x ptr] [ptr blockaddress(@run, %add), ptr blockaddress(@run, %skip), ptr blockaddress(@run, %stop)]
define i32 @run(ptr %code) {
entry:
  %op0 = load i64, ptr %code
  %slot0 = getelementptr ptr, ptr @handlers, i64 %op0
  %to0 = load ptr, ptr %slot0
  br label %dispatch
add:
  %more = add i32 %sum, 1
  %pc1 = getelementptr i8, ptr %pc, i64 8
  %op1 = load i64, ptr %pc1
  %slot1 = getelementptr ptr, ptr @handlers, i64 %op1
  %to1 = load ptr, ptr %slot1
  br label %dispatch
skip:
  %pc2 = getelementptr i8, ptr %pc, i64 16
  %op2 = load i64, ptr %pc2
  %slot2 = getelementptr ptr, ptr @handlers, i64 %op2
  %to2 = load ptr, ptr %slot2
  br label %dispatch
dispatch:
  %sum = phi i32 [ 0, %entry ], [ %more, %add ], [ %sum, %skip ]
  %pc = phi ptr [ %code, %entry ], [ %pc1, %add ], [ %pc2, %skip ]
  %to = phi ptr [ %to0, %entry ], [ %to1, %add ], [ %to2, %skip ]
  indirectbr ptr %to, [label %add, label %skip, label %stop]
stop:
  ret i32 %sum
}
; expected:
; @handlers = constant [3 x ptr] [ptr blockaddress(@run, %add), ptr blockaddress(@run, %skip), ptr blockaddress(@run, %stop)]
; define i32 @run(ptr %code) {
; entry:
;   br label %dispatch
; dispatch:
;   %sum = phi i32 [ 0, %entry ], [ %more, %add ], [ %sum, %skip ]
;   %pc = phi ptr [ %code, %entry ], [ %pc1, %add ], [ %pc2, %skip ]
;   %op0 = load i64, ptr %pc, align 8
;   %slot0 = getelementptr [8 x i8], ptr @handlers, i64 %op0
;   %to0 = load ptr, ptr %slot0, align 8
;   indirectbr ptr %to0, [label %add, label %skip, label %stop]
; add:
;   %more = add i32 %sum, 1
;   %pc1 = getelementptr i8, ptr %pc, i64 8
;   br label %dispatch
; skip:
;   %pc2 = getelementptr i8, ptr %pc, i64 16
;   br label %dispatch
; stop:
;   ret i32 %sum
; }
