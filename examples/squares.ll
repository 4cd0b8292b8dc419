; Unoptimised, as a C compiler emits it: every variable lives in a stack slot, and every call is made.
;
;     static int square(int x) { return x * x; }
;
;     int sum_of_squares(int n) {
;         int sum = 0;
;         for (int i = 1; i <= n; i++) sum += square(i);
;         return sum;
;     }
;
;     int main(void) { printf("%d %d\n", square(12), sum_of_squares(10)); return 0; }

@format = private constant [7 x i8] c"%d %d\0A\00"

declare i32 @printf(ptr, ...)

define internal i32 @square(i32 %argument) {
entry:
  %x = alloca i32
  store i32 %argument, ptr %x
  %left = load i32, ptr %x
  %right = load i32, ptr %x
  %product = mul nsw i32 %left, %right
  ret i32 %product
}

define i32 @sum_of_squares(i32 %n) {
entry:
  %limit = alloca i32
  %sum = alloca i32
  %i = alloca i32
  store i32 %n, ptr %limit
  store i32 0, ptr %sum
  store i32 1, ptr %i
  br label %test

test:
  %current = load i32, ptr %i
  %last = load i32, ptr %limit
  %more = icmp sle i32 %current, %last
  br i1 %more, label %body, label %done

body:
  %root = load i32, ptr %i
  %term = call i32 @square(i32 %root)
  %so_far = load i32, ptr %sum
  %total = add nsw i32 %so_far, %term
  store i32 %total, ptr %sum
  br label %step

step:
  %previous = load i32, ptr %i
  %next = add nsw i32 %previous, 1
  store i32 %next, ptr %i
  br label %test

done:
  %result = load i32, ptr %sum
  ret i32 %result
}

define i32 @main() {
entry:
  %one = call i32 @square(i32 12)
  %many = call i32 @sum_of_squares(i32 10)
  %printed = call i32 (ptr, ...) @printf(ptr @format, i32 %one, i32 %many)
  ret i32 0
}
