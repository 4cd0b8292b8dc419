; passes: ee-instrument,inline
; An inlined function still reports itself, and nothing comes between a `musttail` call and its return.
declare i32 @next(i32)

define internal i32 @helper(i32 %x) "instrument-function-entry"="mcount" {
  ret i32 %x
}

define i32 @outer(i32 %x) "instrument-function-entry"="__cyg_profile_func_enter" "instrument-function-exit"="__cyg_profile_func_exit" {
  %y = call i32 @helper(i32 %x)
  %z = musttail call i32 @next(i32 %y)
  ret i32 %z
}
; expected:
; declare i32 @next(i32)
; define internal i32 @helper(i32 %x) {
;   call void @mcount()
;   ret i32 %x
; }
; define i32 @outer(i32 %x) {
;   %1 = call ptr @llvm.returnaddress(i32 0)
;   call void @__cyg_profile_func_enter(ptr @outer, ptr %1)
;   call void @mcount()
;   %2 = call ptr @llvm.returnaddress(i32 0)
;   call void @__cyg_profile_func_exit(ptr @outer, ptr %2)
;   %z = musttail call i32 @next(i32 %x)
;   ret i32 %z
; }
; declare void @mcount()
; declare ptr @llvm.returnaddress(i32)
; declare void @__cyg_profile_func_enter(ptr, ptr)
; declare void @__cyg_profile_func_exit(ptr, ptr)
