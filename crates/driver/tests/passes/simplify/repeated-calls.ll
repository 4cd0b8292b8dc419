declare i64 @length(ptr) memory(argmem: read)
declare i64 @hash(i64) memory(none)
declare i64 @next_token() memory(inaccessiblemem: read)
define i64 @repeated(ptr %s, ptr %t) {
  %first = call i64 @length(ptr %s)
  %hash = call i64 @hash(i64 %first)
  %again = call i64 @length(ptr %s)
  store i8 0, ptr %t
  %changed = call i64 @length(ptr %s)
  %same = call i64 @hash(i64 %again)
  %a = xor i64 %hash, %same
  %b = add i64 %a, %changed
  ret i64 %b
}
define i64 @hidden_state() {
  %a = call i64 @next_token()
  %b = call i64 @next_token()
  %difference = sub i64 %a, %b
  ret i64 %difference
}
; expected:
; declare i64 @length(ptr) memory(argmem: read)
; declare i64 @hash(i64) memory(none)
; declare i64 @next_token() memory(inaccessiblemem: read)
; define i64 @repeated(ptr %s, ptr %t) {
;   %first = call i64 @length(ptr %s)
;   %hash = call i64 @hash(i64 %first)
;   store i8 0, ptr %t, align 1
;   %changed = call i64 @length(ptr %s)
;   ret i64 %changed
; }
; define i64 @hidden_state() {
;   %a = call i64 @next_token()
;   %b = call i64 @next_token()
;   %difference = sub i64 %a, %b
;   ret i64 %difference
; }
