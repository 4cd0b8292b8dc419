; passes: switches<tables>,switches<store-tables>
; Equal tables are shared, and their name is new.
@constant.0 = global i32 0
define ptr @first(i32 %x)  {
  switch i32 %x, label %done [ i32 3, label %a  i32 4, label %b  i32 5, label %c  i32 7, label %a ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %result = phi ptr [ null, %0 ], [ @constant.0, %a ], [ null, %b ], [ @first, %c ]
  ret ptr %result
}
define ptr @second(i32 %x)  {
  switch i32 %x, label %done [ i32 3, label %a  i32 4, label %b  i32 5, label %c  i32 7, label %a ]
a:
  br label %done
b:
  br label %done
c:
  br label %done
done:
  %result = phi ptr [ null, %0 ], [ @constant.0, %a ], [ null, %b ], [ @first, %c ]
  ret ptr %result
}
; Nothing says that this lane exists, so to load it might fault.
define i32 @unchecked(i64 %index) {
  %lane = extractelement <2 x i32> <i32 1, i32 2>, i64 %index
  ret i32 %lane
}
; expected:
; @constant.0 = global i32 0
; define ptr @first(i32 %x) {
;   %1 = add i32 %x, -3
;   %2 = icmp ult i32 %1, 5
;   br i1 %2, label %3, label %done
; 3:
;   %4 = zext i32 %1 to i64
;   %5 = getelementptr inbounds nuw [8 x i8], ptr @constant.1, i64 %4
;   %6 = load ptr, ptr %5, align 8
;   br label %done
; done:
;   %result = phi ptr [ null, %0 ], [ %6, %3 ]
;   ret ptr %result
; }
; define ptr @second(i32 %x) {
;   %1 = add i32 %x, -3
;   %2 = icmp ult i32 %1, 5
;   br i1 %2, label %3, label %done
; 3:
;   %4 = zext i32 %1 to i64
;   %5 = getelementptr inbounds nuw [8 x i8], ptr @constant.1, i64 %4
;   %6 = load ptr, ptr %5, align 8
;   br label %done
; done:
;   %result = phi ptr [ null, %0 ], [ %6, %3 ]
;   ret ptr %result
; }
; define i32 @unchecked(i64 %index) {
;   %lane = extractelement <2 x i32> <i32 1, i32 2>, i64 %index
;   ret i32 %lane
; }
; @constant.1 = private unnamed_addr constant [5 x ptr] [ptr @constant.0, ptr null, ptr @first, ptr null, ptr @constant.0], align 8
