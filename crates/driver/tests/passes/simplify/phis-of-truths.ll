define i1 @widened(i1 %c, i1 %d) {
entry:
  br i1 %c, label %arm, label %join
arm:
  %byte = zext i1 %d to i8
  br label %join
join:
  %flag = phi i8 [ 1, %entry ], [ %byte, %arm ]
  %truth = trunc i8 %flag to i1
  ret i1 %truth
}
define i1 @lexicographic(i32 %a, i32 %b, i32 %c, i32 %d) {
entry:
  %first = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
  %tie = icmp eq i8 %first, 0
  br i1 %tie, label %arm, label %join
arm:
  %second = call i8 @llvm.scmp.i8.i32(i32 %c, i32 %d)
  br label %join
join:
  %order = phi i8 [ %first, %entry ], [ %second, %arm ]
  %less = icmp slt i8 %order, 0
  ret i1 %less
}
; expected:
; define i1 @widened(i1 %c, i1 %d) {
; entry:
;   br i1 %c, label %arm, label %join
; arm:
;   %byte = zext i1 %d to i8
;   br label %join
; join:
;   %truth = phi i1 [ true, %entry ], [ %d, %arm ]
;   %flag = zext i1 %truth to i8
;   ret i1 %truth
; }
; define i1 @lexicographic(i32 %a, i32 %b, i32 %c, i32 %d) {
; entry:
;   %first = call i8 @llvm.ucmp.i8.i32(i32 %a, i32 %b)
;   %0 = icmp ult i32 %a, %b
;   %tie = icmp eq i32 %a, %b
;   br i1 %tie, label %arm, label %join
; arm:
;   %second = call i8 @llvm.scmp.i8.i32(i32 %c, i32 %d)
;   %1 = icmp slt i32 %c, %d
;   br label %join
; join:
;   %less = phi i1 [ %0, %entry ], [ %1, %arm ]
;   %order = phi i8 [ %first, %entry ], [ %second, %arm ]
;   ret i1 %less
; }
; declare i8 @llvm.scmp.i8.i32(i32, i32)
; declare i8 @llvm.ucmp.i8.i32(i32, i32)
