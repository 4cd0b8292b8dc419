; Poison would be right, but C programs expect the wrapped value.
define i32 @wraps() {
  %sum = add nsw i32 2147483647, 1
  %product = mul nsw i32 %sum, 3
  ret i32 %product
}
; expected:
; define i32 @wraps() {
;   ret i32 -2147483648
; }
