//! The natives of `dev.sunda.internal.device.Residency`.

use jni::objects::JObject;
use jni::sys::jint;

use super::arguments::{SPARE_LOCALS, required};
use crate::jvm::{Env, Object, Thrown};
use crate::runtime::resident;

fn list<'e>(env: Env<'e>, arrays: JObject<'e>) -> Result<Object<'e>, Thrown<'e>> {
    env.reserve_locals(SPARE_LOCALS).and_then(|()| required(env, arrays, "arrays"))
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
            resident::discard(env, &list(env, arrays)?)?;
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
            resident::vacate_gpus_for_good(env);
        }
    }
);
