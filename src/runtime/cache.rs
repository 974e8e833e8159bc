//! The kernels of one lambda class or one method. There is more than one only if launches differ in what a kernel
//! assumes, such as the class of an object that decides a call or a cast.

use std::sync::Arc;

use parking_lot::RwLock;

use super::Settings;
use super::kernel::Kernel;
use crate::jvm::{Body, Env, JavaValue};

/// Past this many, the oldest kernel of a class makes room.
const MAX_KERNELS: usize = 64;

/// The list is replaced whole, so that no lock is held while the JVM is called.
#[derive(Default)]
pub struct Cache(RwLock<Arc<[Arc<Kernel>]>>);

impl Cache {
    /// Does nothing if another thread has replaced the kernel meanwhile.
    pub(super) fn replace(&self, old: &Arc<Kernel>, new: Arc<Kernel>) {
        let mut list = self.0.write();
        *list = list.iter().map(|known| if Arc::ptr_eq(known, old) { &new } else { known }).cloned().collect();
    }

    /// The kernel for this body as things stand, which may be a refusal, and the values of its inputs.
    pub(super) fn kernel_for<'e>(
        &self,
        env: Env<'e>,
        body: &Body<'e>,
        settings: &Settings,
    ) -> (Arc<Kernel>, Vec<JavaValue<'e>>) {
        let mut fresh: Option<Arc<Kernel>> = None;
        loop {
            let known = self.0.read().clone();
            if let Some(found) = known.iter().rev().find_map(|kernel| Some((kernel.clone(), kernel.inputs(env, body)?)))
            {
                return found;
            }
            // Analysis loads classes, and so runs Java. Threads may race through it, but only one result is kept and
            // goes on to the slow half of compiling.
            let Some(kernel) = fresh.take() else {
                fresh.insert(Arc::new(Kernel::analyze(env, body, settings))).note_refusal(body);
                continue;
            };
            if !kernel.is_worth_keeping() {
                return (kernel, Vec::new());
            }
            let current: Vec<_> = known.iter().filter(|kernel| !kernel.is_outdated(env)).cloned().collect();
            let kept = current[current.len().saturating_sub(MAX_KERNELS - 1)..].iter().cloned();
            let mut list = self.0.write();
            if Arc::ptr_eq(&list, &known) {
                *list = kept.chain([kernel]).collect();
            } else {
                fresh = Some(kernel);
            }
        }
    }
}
