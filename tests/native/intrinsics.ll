; The intrinsics and instructions that C has no word for.
; only: x86_64
@format = constant [21 x i8] c"%d %d %d %ld %lu %g\0A\00"
@samples = global [7 x double] [double -1.0e30, double -129.5, double -0.9, double 127.9, double 255.5, double 1.0e30, double 0x7FF8000000000000]

declare i32 @printf(ptr, ...)

define double @sum(i32 %count, ...) {
entry:
  %list = alloca [24 x i8], align 8
  call void @llvm.va_start.p0(ptr %list)
  br label %next
next:
  %left = phi i32 [ %count, %entry ], [ %fewer, %next ]
  %so.far = phi double [ 0.0, %entry ], [ %total, %next ]
  %factor = va_arg ptr %list, i32
  %term = va_arg ptr %list, double
  %weight = sitofp i32 %factor to double
  %total = call double @llvm.fmuladd.f64(double %weight, double %term, double %so.far)
  %fewer = sub i32 %left, 1
  %done = icmp eq i32 %fewer, 0
  br i1 %done, label %end, label %next
end:
  ret double %total
}

define i32 @main() {
entry:
  br label %next
next:
  %at = phi i64 [ 0, %entry ], [ %after, %next ]
  %place = getelementptr double, ptr @samples, i64 %at
  %x = load volatile double, ptr %place
  %signed = call i8 @llvm.fptosi.sat.i8.f64(double %x)
  %unsigned = call i8 @llvm.fptoui.sat.i8.f64(double %x)
  %a = sext i8 %signed to i32
  %b = zext i8 %unsigned to i32
  %c = call i32 @llvm.fptosi.sat.i32.f64(double %x)
  %d = call i64 @llvm.fptosi.sat.i64.f64(double %x)
  %e = call i64 @llvm.fptoui.sat.i64.f64(double %x)
  %lanes = insertelement <3 x double> <double 1.0, double 0.0, double -4.0>, double %x, i32 1
  %greatest = call double @llvm.vector.reduce.fmax.v3f64(<3 x double> %lanes)
  %floor = call <3 x double> @llvm.maxnum.v3f64(<3 x double> %lanes, <3 x double> splat (double -1.0))
  %all = call double @llvm.vector.reduce.fadd.v3f64(double %greatest, <3 x double> %floor)
  %f = call double (i32, ...) @sum(i32 9, i32 1, double %all, i32 2, double 2.0, i32 3, double 3.0, i32 4, double 4.0, i32 5, double 5.0, i32 6, double 6.0, i32 7, double 7.0, i32 8, double 8.0, i32 9, double 9.0)
  call i32 (ptr, ...) @printf(ptr @format, i32 %a, i32 %b, i32 %c, i64 %d, i64 %e, double %f)
  %after = add i64 %at, 1
  %done = icmp eq i64 %after, 7
  br i1 %done, label %end, label %next
end:
  ret i32 0
}

declare void @llvm.va_start.p0(ptr)
declare double @llvm.fmuladd.f64(double, double, double)
declare i8 @llvm.fptosi.sat.i8.f64(double)
declare i8 @llvm.fptoui.sat.i8.f64(double)
declare i32 @llvm.fptosi.sat.i32.f64(double)
declare i64 @llvm.fptosi.sat.i64.f64(double)
declare i64 @llvm.fptoui.sat.i64.f64(double)
declare double @llvm.vector.reduce.fmax.v3f64(<3 x double>)
declare double @llvm.vector.reduce.fadd.v3f64(double, <3 x double>)
declare <3 x double> @llvm.maxnum.v3f64(<3 x double>, <3 x double>)
