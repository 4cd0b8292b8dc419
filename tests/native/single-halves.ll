; A vector of one half is passed as a half, so an array of them takes two bytes for each on the stack.
; only: aarch64

@callee = global ptr @last_and_next

define i32 @last_and_next([8 x double] %registers, [4 x half] %halves, float %next) {
  %last = extractvalue [4 x half] %halves, 3
  %wide = fpext half %last to float
  %sum = fadd float %wide, %next
  %status = fptosi float %sum to i32
  ret i32 %status
}

define i32 @main() {
  %callee = load volatile ptr, ptr @callee
  %status = call i32 %callee([8 x double] zeroinitializer, [4 x <1 x half>] [<1 x half> <half 1.0>, <1 x half> <half 2.0>, <1 x half> <half 3.0>, <1 x half> <half 4.0>], float 16.0)
  ret i32 %status
}
