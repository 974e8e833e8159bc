//! Pins on a stand-in for a JVM that copies its large arrays, and pins the others in place. A reference is the address
//! of a `Vec<i32>`.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use jvmti_bindings::sys::jni::{JNIEnv, JNIInvokeInterface_, JNINativeInterface_, JavaVM, jobject};

use super::*;

const LARGE: usize = 8;

fn elements<'a>(array: jobject) -> &'a mut Vec<i32> {
    // SAFETY: every reference is from `new_array`, and each use of the result ends before the next call.
    unsafe { &mut *array.cast() }
}

extern "system" fn new_array(_: *mut JNIEnv, length: i32) -> jobject {
    Box::into_raw(Box::new(vec![0i32; length as usize])).cast()
}

unsafe extern "system" fn pin(_: *mut JNIEnv, array: jobject, is_copy: *mut u8) -> *mut c_void {
    let is_large = elements(array).len() >= LARGE;
    // SAFETY: `Pins` always passes a flag.
    unsafe { *is_copy = is_large.into() };
    if is_large { elements(array).clone().leak().as_mut_ptr().cast() } else { elements(array).as_mut_ptr().cast() }
}

extern "system" fn unpin(_: *mut JNIEnv, _: jobject, _: *mut c_void, mode: i32) {
    assert_eq!(mode, JNI_ABORT);
}

unsafe extern "system" fn set_region(_: *mut JNIEnv, array: jobject, start: i32, count: i32, from: *const i32) {
    let to = &mut elements(array)[start as usize..][..count as usize];
    // SAFETY: the caller gives so many elements.
    unsafe { to.as_mut_ptr().cast::<u8>().copy_from(from.cast(), size_of_val(to)) };
}

extern "system" fn are_same(_: *mut JNIEnv, one: jobject, other: jobject) -> u8 {
    (one == other).into()
}

extern "system" fn has_exception(_: *mut JNIEnv) -> u8 {
    0
}

extern "system" fn delete(_: *mut JNIEnv, _: jobject) {}

extern "system" fn no_jvmti(_: *mut JavaVM, _: *mut *mut c_void, _: i32) -> i32 {
    -1
}

unsafe extern "system" fn get_vm(_: *mut JNIEnv, vm: *mut *mut JavaVM) -> i32 {
    let table = Box::leak(Box::new(MaybeUninit::<JNIInvokeInterface_>::zeroed())).as_mut_ptr();
    // SAFETY: the table has room, and the caller gives a place for the result.
    unsafe {
        (&raw mut (*table).GetEnv).write(no_jvmti);
        *vm = Box::leak(Box::new(table.cast_const()));
    }
    0
}

fn stand_in() -> Env<'static> {
    let table = Box::leak(Box::new(MaybeUninit::<JNINativeInterface_>::zeroed())).as_mut_ptr();
    // SAFETY: the table is never freed, and pins call no other of its functions.
    unsafe {
        (&raw mut (*table).NewIntArray).write(new_array);
        (&raw mut (*table).GetPrimitiveArrayCritical).write(pin);
        (&raw mut (*table).ReleasePrimitiveArrayCritical).write(unpin);
        (&raw mut (*table).SetIntArrayRegion).write(set_region);
        (&raw mut (*table).IsSameObject).write(are_same);
        (&raw mut (*table).ExceptionCheck).write(has_exception);
        (&raw mut (*table).DeleteLocalRef).write(delete);
        (&raw mut (*table).GetJavaVM).write(get_vm);
        Env::from_raw(Box::leak(Box::new(table.cast_const())))
    }
}

fn request(env: Env<'static>, array: jobject, is_written: bool) -> PinRequest<'static> {
    // SAFETY: the array is never freed.
    let object = unsafe { env.borrow(array) }.unwrap();
    PinRequest { array: object, kind: Kind::Int, length: elements(array).len() as i32, is_written }
}

fn add(address: usize, index: usize, amount: i32) {
    // SAFETY: callers give the address of a pin, and an index within its array.
    unsafe { *(address as *mut i32).add(index) += amount };
}

#[test]
fn stores_to_a_copy_arrive_and_overwrite_no_others() {
    let env = stand_in();
    let [small, large] = [2, LARGE as i32].map(|length| new_array(env.raw(), length));
    let requests = [request(env, small, true), request(env, large, true)];
    let held = Pins::hold(env, &requests, |addresses| {
        add(addresses[0], 1, 5);
        add(addresses[1], 2, 6);
        add(addresses[1], 7, 7);
        // Another thread's store.
        elements(large)[3] = 8;
    });
    assert!(held.is_ok());
    assert_eq!((&elements(small)[..], &elements(large)[..]), (&[0, 5][..], &[0, 0, 6, 8, 0, 0, 0, 7][..]));
}

#[test]
fn aliases_share_one_copy_through_a_renewal() {
    let env = stand_in();
    let large = new_array(env.raw(), LARGE as i32);
    let requests = [request(env, large, false), request(env, large, true), request(env, large, true)];
    let held = Pins::hold_renewably(env, &requests, |pins| {
        for _ in 0..2 {
            add(pins.addresses()[1], 4, 1);
            add(pins.addresses()[2], 4, 10);
            assert!(pins.renew().is_ok());
        }
    });
    assert!(held.is_ok());
    assert_eq!(elements(large)[4], 22);
}
