//! The natives of `dev.sunda.internal.Native` that open, describe and close devices.

use jni::objects::JObject;
use jni::sys::{jint, jobject};

use super::arguments::{optional_text, required};
use crate::device::{cuda, okra};
use crate::jvm::Env;
use crate::runtime;

natives!(
    mod Java_dev_sunda_internal_Native {
        fn describeCpu(env: Env) -> jobject {
            env.string(&runtime::describe_cpu()?)?.into_result()
        }

        fn countCards(env: Env, library: JObject) -> jint {
            cuda::cards(optional_text(env, library)?.as_deref())?.len() as jint
        }

        fn describeCard(env: Env, card: jint, figures: JObject) -> jobject {
            let (figures, card) = (required(env, figures, "figures")?, cuda::card(card as usize)?);
            card.check_capability()?;
            figures.set_longs(&[card.cores() as u64, card.memory_bytes as u64])?;
            let (major, minor) = card.capability;
            env.string(&format!("{}, sm_{major}{minor}", card.name))?.into_result()
        }

        fn openCard(env: Env, library: JObject, card: jint) {
            cuda::open(optional_text(env, library)?.as_deref(), card as usize)?;
        }

        fn shutDownCuda(env: Env) {
            cuda::shut_down();
        }

        fn openOkra(env: Env, library: JObject) -> jobject {
            env.string(okra::open(optional_text(env, library)?.as_deref())?.name())?.into_result()
        }

        fn shutDownOkra(env: Env) {
            okra::shut_down();
        }
    }
);
