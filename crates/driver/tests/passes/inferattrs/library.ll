declare i64 @strlen(ptr)
declare double @sin(double)
; Not the library's prototype, and not built in.
declare i32 @strcmp(i32, i32)
declare ptr @malloc(i64) "no-builtins"
declare void @free(ptr) nobuiltin
; expected:
; declare i64 @strlen(ptr readonly captures(none)) nounwind willreturn memory(argmem: read)
; declare double @sin(double) nounwind willreturn memory(errnomem: write)
; declare i32 @strcmp(i32, i32)
; declare ptr @malloc(i64) #0
; declare void @free(ptr) nobuiltin
; attributes #0 = { "no-builtins" }
