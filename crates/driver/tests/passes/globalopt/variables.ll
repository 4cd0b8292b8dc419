; passes: simplify,globalopt
@never_written = internal global i32 5
@only_reset = internal global [2 x i32] zeroinitializer
@never_read = internal global i32 0
@counter = internal global i32 0
@given_away = internal global i32 5
@compared = internal global i32 5
@volatile = internal global i32 0
@public = global i32 5
@pointed_to = internal global i32 5
@pointer = global ptr @pointed_to
declare void @keep(ptr)
define void @write(i32 %x) {
  store i32 0, ptr getelementptr (i8, ptr @only_reset, i64 4)
  store i32 %x, ptr @never_read
  store i32 %x, ptr @counter
  store volatile i32 %x, ptr @volatile
  call void @keep(ptr @given_away)
  ret void
}
define i32 @read(i64 %index, ptr %p) {
  %a = load i32, ptr @never_written
  %element = getelementptr i32, ptr @only_reset, i64 %index
  %b = load i32, ptr %element
  %c = load i32, ptr @counter
  %d = load i32, ptr @public
  %same = icmp eq ptr %p, @compared
  %ab = add i32 %a, %b
  %cd = add i32 %c, %d
  %result = select i1 %same, i32 %ab, i32 %cd
  ret i32 %result
}
; expected:
; @never_written = internal unnamed_addr constant i32 5
; @only_reset = internal unnamed_addr constant [2 x i32] zeroinitializer
; @never_read = internal unnamed_addr constant i32 0
; @counter = internal unnamed_addr global i32 0
; @given_away = internal global i32 5
; @compared = internal constant i32 5
; @volatile = internal global i32 0
; @public = local_unnamed_addr global i32 5
; @pointed_to = internal global i32 5
; @pointer = local_unnamed_addr global ptr @pointed_to
; declare void @keep(ptr)
; define void @write(i32 %x) local_unnamed_addr {
;   store i32 %x, ptr @counter, align 4
;   store volatile i32 %x, ptr @volatile, align 4
;   call void @keep(ptr @given_away)
;   ret void
; }
; define i32 @read(i64 %index, ptr %p) local_unnamed_addr {
;   %element = getelementptr [4 x i8], ptr @only_reset, i64 %index
;   %b = load i32, ptr %element, align 4
;   %c = load i32, ptr @counter, align 4
;   %d = load i32, ptr @public, align 4
;   %same = icmp eq ptr %p, @compared
;   %ab = add i32 %b, 5
;   %cd = add i32 %c, %d
;   %result = select i1 %same, i32 %ab, i32 %cd
;   ret i32 %result
; }
