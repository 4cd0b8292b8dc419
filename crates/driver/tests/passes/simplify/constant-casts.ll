; Casts of constants that cancel go, unless bits are lost on the way.
@table = constant i32 7

define i32 @through_an_integer() {
  %entry = load i32, ptr inttoptr (i64 ptrtoint (ptr @table to i64) to ptr)
  ret i32 %entry
}

define i64 @through_a_pointer() {
  %tag = and i64 ptrtoint (ptr inttoptr (i64 5 to ptr) to i64), 1
  ret i64 %tag
}

define ptr @truncated() {
  ret ptr inttoptr (i32 ptrtoint (ptr @table to i32) to ptr)
}
; expected:
; @table = constant i32 7
; define i32 @through_an_integer() {
;   ret i32 7
; }
; define i64 @through_a_pointer() {
;   ret i64 1
; }
; define ptr @truncated() {
;   ret ptr inttoptr (i32 ptrtoint (ptr @table to i32) to ptr)
; }
