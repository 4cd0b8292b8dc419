// What gdb shows of Rust's types in the code from midge's own back end.
//
// asks: info args
// asks: info locals
//
// shows: count = 1
// shows: tagged = core::option::Option<u32>::Some(41)
// shows: absent = core::option::Option<&u8>::None
// shows: shape = variables::Shape::Box{width: 1, height: -2}
// shows: pair = (1, true)
// shows: numbers = [1, 2, 3]

#![no_std]
#![no_main]

use core::hint::black_box;

#[allow(dead_code)]
enum Shape {
    Dot,
    Line(u8),
    Box { width: i32, height: i64 },
}

#[unsafe(no_mangle)]
static mut STOPPED_AT: *const u8 = core::ptr::null();

#[unsafe(no_mangle)]
#[inline(never)]
fn stop(address: *const u8) {
    unsafe { STOPPED_AT = address };
}

#[unsafe(no_mangle)]
extern "C" fn main(count: i32) -> i32 {
    let (tagged, absent) = (Some(count as u32 + 40), None::<&u8>);
    let shape = Shape::Box { width: count, height: -2 };
    let (pair, numbers) = ((count, true), [1u16, 2, 3]);
    black_box((&tagged, &absent, &shape, &numbers));
    stop(black_box(core::ptr::null()));
    black_box((&tagged, &absent, &shape, &numbers));
    pair.0 - 1
}

#[panic_handler]
fn panic(_: &core::panic::PanicInfo) -> ! {
    loop {}
}
