; The caller does not take over a load that might not run, since a sanitiser might report it.
define internal i32 @read_if(i1 %wanted, ptr align 4 dereferenceable(4) %shared) sanitize_thread {
  br i1 %wanted, label %read, label %skip
read:
  %value = load i32, ptr %shared
  ret i32 %value
skip:
  ret i32 0
}
define i32 @caller(i1 %wanted, ptr %shared) sanitize_thread {
  %value = call i32 @read_if(i1 %wanted, ptr %shared)
  ret i32 %value
}
; expected:
; define internal fastcc i32 @read_if(i1 %wanted, ptr align 4 dereferenceable(4) %shared) #0 {
;   br i1 %wanted, label %read, label %skip
; read:
;   %value = load i32, ptr %shared, align 4
;   ret i32 %value
; skip:
;   ret i32 0
; }
; define i32 @caller(i1 %wanted, ptr %shared) #0 {
;   %value = call fastcc i32 @read_if(i1 %wanted, ptr %shared)
;   ret i32 %value
; }
; attributes #0 = { sanitize_thread }
