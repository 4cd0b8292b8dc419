; The call's flag wins over the function's. A body that the linker may replace, or that needs more target
; features, stays where it is; one whose features the processor implies does not.
define i32 @shy(i32 %x) noinline {
  ret i32 %x
}
define i32 @eager(i32 %x) alwaysinline {
  ret i32 %x
}
define weak i32 @replaceable(i32 %x) {
  ret i32 %x
}
define i32 @wide(i32 %x) "target-cpu"="x86-64" "target-features"="+avx2" {
  ret i32 %x
}
define i32 @baseline(i32 %x) "target-cpu"="x86-64" "target-features"="+sse,+sse2" {
  ret i32 %x
}
define i32 @caller(i32 %x) "target-cpu"="x86-64" {
  %a = call i32 @shy(i32 %x)
  %b = call i32 @shy(i32 %a) alwaysinline
  %c = call i32 @eager(i32 %b) noinline
  %d = call i32 @replaceable(i32 %c)
  %e = call i32 @wide(i32 %d)
  %f = call i32 @baseline(i32 %e)
  ret i32 %f
}
; expected:
; define i32 @shy(i32 %x) noinline {
;   ret i32 %x
; }
; define i32 @eager(i32 %x) alwaysinline {
;   ret i32 %x
; }
; define weak i32 @replaceable(i32 %x) {
;   ret i32 %x
; }
; define i32 @wide(i32 %x) #0 {
;   ret i32 %x
; }
; define i32 @baseline(i32 %x) #1 {
;   ret i32 %x
; }
; define i32 @caller(i32 %x) #2 {
;   %a = call i32 @shy(i32 %x) nounwind willreturn memory(none)
;   %c = call i32 @eager(i32 %a) noinline nounwind willreturn memory(none)
;   %d = call i32 @replaceable(i32 %c)
;   %e = call i32 @wide(i32 %d) nounwind willreturn memory(none)
;   ret i32 %e
; }
; attributes #0 = { "target-cpu"="x86-64" "target-features"="+avx2" }
; attributes #1 = { "target-cpu"="x86-64" "target-features"="+sse,+sse2" }
; attributes #2 = { "target-cpu"="x86-64" }
