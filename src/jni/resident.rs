//! The natives of `dev.sunda.internal.device.Residency` and `JobScope`.

use std::sync::Arc;

use jni::objects::JObject;
use jni::sys::{jboolean, jint, jlong};

use super::arguments::{SPARE_LOCALS, required};
use crate::device::cuda;
use crate::jvm::{Env, Object, Thrown};
use crate::runtime::resident::{self, JobScope, views};

fn list<'e>(env: Env<'e>, arrays: JObject<'e>) -> Result<Object<'e>, Thrown<'e>> {
    env.reserve_locals(SPARE_LOCALS).and_then(|()| required(env, arrays, "arrays"))
}

/// # Safety
/// The handle must be from `JobScope.openScope`, and stay open for as long as the result lives.
pub(super) unsafe fn job_scope_at<'a>(handle: jlong) -> &'a Arc<JobScope> {
    // SAFETY: the caller vouches for it.
    unsafe { &*(handle as *const Arc<JobScope>) }
}

natives!(
    mod Java_dev_sunda_internal_device_Residency {
        fn name(env: Env, arrays: JObject) {
            resident::name(env, &list(env, arrays)?)?;
        }

        fn release(env: Env, arrays: JObject) {
            resident::release(env, &list(env, arrays)?)?;
        }

        fn bringBack(env: Env, arrays: JObject) {
            resident::fetch(env, &list(env, arrays)?)?;
        }

        fn discard(env: Env, arrays: JObject) {
            resident::discard(&list(env, arrays)?)?;
        }

        fn nameRange(env: Env, id: jlong, address: jlong, bytes: jlong) {
            views::name(id, address as usize..(address as usize).saturating_add(bytes as usize));
        }

        fn fitWindows(env: Env) {
            views::close_misfits(env)?;
        }

        fn releaseRange(env: Env, id: jlong) {
            views::release(env, id)?;
        }

        fn bringBackRange(env: Env, id: jlong) {
            views::fetch(env, id)?;
        }

        fn discardRange(env: Env, id: jlong) {
            views::discard(id);
        }

        fn beginYields(env: Env, count: jint) {
            resident::begin_yields(count as usize);
        }

        fn endOneYield(env: Env) {
            resident::end_yield();
        }

        fn vacateCards(env: Env) {
            resident::vacate_gpus(env)?;
        }

        fn vacateCardsForGood(env: Env) {
            resident::vacate_gpus_for_good(env, cuda::wait_until);
        }
    }
);

natives!(
    mod Java_dev_sunda_internal_device_JobScope {
        fn openScope(env: Env) -> jlong {
            Box::into_raw(Box::new(Arc::new(JobScope::open()))) as jlong
        }

        fn keep(env: Env, scope: jlong, array: JObject, is_scratch: jboolean) {
            // SAFETY: Java passes a scope that is open.
            unsafe { job_scope_at(scope) }.keep(&required(env, array, "array")?, is_scratch != 0)?;
        }

        fn vacate(env: Env, scope: jlong) {
            // SAFETY: Java passes a scope that is open.
            unsafe { job_scope_at(scope) }.vacate(env)?;
        }

        fn closeScope(env: Env, scope: jlong) {
            // SAFETY: Java passes a scope that is open, and never again.
            unsafe { Box::from_raw(scope as *mut Arc<JobScope>) }.close(env)?;
        }
    }
);
