; passes: aggressive-instcombine,dce
define i8 @absolute(i8 %x, i8 %y) {
  %t = sub i8 0, %x
  %c = icmp slt i8 %x, 0
  %result = select i1 %c, i8 %t, i8 %x
  ret i8 %result
}
define i8 @not_absolute(i8 %x, i8 %y) {
  %t = sub i8 0, %x
  %c = icmp slt i8 %x, 2
  %result = select i1 %c, i8 %t, i8 %x
  ret i8 %result
}
define i8 @at_least(i8 %x, i8 %y) {
  %c = icmp sgt i8 %x, 9
  %result = select i1 %c, i8 %x, i8 10
  ret i8 %result
}
define i8 @at_most(i8 %x, i8 %y) {
  %c = icmp ult i8 %x, 10
  %result = select i1 %c, i8 %x, i8 9
  ret i8 %result
}
define i8 @off_by_two(i8 %x, i8 %y) {
  %c = icmp sgt i8 %x, 8
  %result = select i1 %c, i8 %x, i8 10
  ret i8 %result
}
; 127 + 1 is not above 127.
define i8 @wraps(i8 %x, i8 %y) {
  %c = icmp sgt i8 %x, 127
  %result = select i1 %c, i8 %x, i8 -128
  ret i8 %result
}
define i8 @difference(i8 %x, i8 %y) {
  %t = sub i8 %x, %y
  %c = icmp ult i8 %x, %y
  %result = select i1 %c, i8 0, i8 %t
  ret i8 %result
}
define i8 @signed_difference(i8 %x, i8 %y) {
  %t = sub i8 %x, %y
  %c = icmp slt i8 %x, %y
  %result = select i1 %c, i8 0, i8 %t
  ret i8 %result
}
define i8 @sum(i8 %x, i8 %y) {
  %t = add i8 %x, %y
  %c = icmp ult i8 %t, %x
  %result = select i1 %c, i8 -1, i8 %t
  ret i8 %result
}
; This gives -1 when y is zero.
define i8 @not_sum(i8 %x, i8 %y) {
  %t = add i8 %x, %y
  %c = icmp ule i8 %t, %x
  %result = select i1 %c, i8 -1, i8 %t
  ret i8 %result
}
define i8 @checked_difference(i8 %x, i8 %y) {
  %pair = call { i8, i1 } @llvm.usub.with.overflow.i8(i8 %x, i8 %y)
  %t = extractvalue { i8, i1 } %pair, 0
  %c = extractvalue { i8, i1 } %pair, 1
  %result = select i1 %c, i8 0, i8 %t
  ret i8 %result
}
; expected:
; define i8 @absolute(i8 %x, i8 %y) {
;   %result = call i8 @llvm.abs.i8(i8 %x, i1 false)
;   ret i8 %result
; }
; define i8 @not_absolute(i8 %x, i8 %y) {
;   %t = sub i8 0, %x
;   %c = icmp slt i8 %x, 2
;   %result = select i1 %c, i8 %t, i8 %x
;   ret i8 %result
; }
; define i8 @at_least(i8 %x, i8 %y) {
;   %result = call i8 @llvm.smax.i8(i8 %x, i8 10)
;   ret i8 %result
; }
; define i8 @at_most(i8 %x, i8 %y) {
;   %result = call i8 @llvm.umin.i8(i8 %x, i8 9)
;   ret i8 %result
; }
; define i8 @off_by_two(i8 %x, i8 %y) {
;   %c = icmp sgt i8 %x, 8
;   %result = select i1 %c, i8 %x, i8 10
;   ret i8 %result
; }
; define i8 @wraps(i8 %x, i8 %y) {
;   %c = icmp sgt i8 %x, 127
;   %result = select i1 %c, i8 %x, i8 -128
;   ret i8 %result
; }
; define i8 @difference(i8 %x, i8 %y) {
;   %result = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
;   ret i8 %result
; }
; define i8 @signed_difference(i8 %x, i8 %y) {
;   %t = sub i8 %x, %y
;   %c = icmp slt i8 %x, %y
;   %result = select i1 %c, i8 0, i8 %t
;   ret i8 %result
; }
; define i8 @sum(i8 %x, i8 %y) {
;   %result = call i8 @llvm.uadd.sat.i8(i8 %x, i8 %y)
;   ret i8 %result
; }
; define i8 @not_sum(i8 %x, i8 %y) {
;   %t = add i8 %x, %y
;   %c = icmp ule i8 %t, %x
;   %result = select i1 %c, i8 -1, i8 %t
;   ret i8 %result
; }
; define i8 @checked_difference(i8 %x, i8 %y) {
;   %result = call i8 @llvm.usub.sat.i8(i8 %x, i8 %y)
;   ret i8 %result
; }
; declare i8 @llvm.abs.i8(i8, i1)
; declare i8 @llvm.smax.i8(i8, i8)
; declare i8 @llvm.uadd.sat.i8(i8, i8)
; declare i8 @llvm.umin.i8(i8, i8)
; declare i8 @llvm.usub.sat.i8(i8, i8)
