; 2^-140 is a normal double but a subnormal float, which may count as zero. 2^-100 is normal as either.
define i1 @tiny(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %wide = fpext float %x to double
  %subnormal = fcmp olt double %wide, 0x3730000000000000
  %normal = fcmp olt double %wide, 0x39B0000000000000
  %differ = xor i1 %subnormal, %normal
  ret i1 %differ
}
; expected:
; define i1 @tiny(float %x) #0 {
;   %wide = fpext float %x to double
;   %subnormal = fcmp olt double %wide, 0x3730000000000000
;   %normal = fcmp olt float %x, 0x39B0000000000000
;   %differ = xor i1 %subnormal, %normal
;   ret i1 %differ
; }
; attributes #0 = { "denormal-fp-math"="preserve-sign,preserve-sign" }
