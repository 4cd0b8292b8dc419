declare i64 @strlen(ptr)
declare double @sin(double)
; Not the library's prototype, and not built in.
declare i32 @strcmp(i32, i32)
declare ptr @malloc(i64) "no-builtins"
declare void @free(ptr) nobuiltin
