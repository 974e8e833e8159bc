//! Primary contexts, each thread's stack of them, and the handles that they own.

use std::any::Any;
use std::cell::RefCell;
use std::mem::ManuallyDrop;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use rustc_hash::FxHashMap;

use super::report::{self, Counter};
use super::streams::Stream;
use super::{Handle, cards, memory, new_handle};
use crate::constants::*;
use crate::failure::{Failure, Outcome, violation};
use crate::region::AddressSpace;

pub struct Context {
    pub handle: Handle,
    pub card: i32,
    pub address_space: AddressSpace,
    pub allocated_bytes: AtomicUsize,
    pub default_stream: Arc<Stream>,
    objects: Mutex<FxHashMap<Handle, Arc<dyn Any + Send + Sync>>>,
    /// After a fault in queued work, every call in the context gives its status.
    fault: OnceLock<Status>,
}

/// The live contexts, each with its count of references.
static PRIMARY: Mutex<Vec<(Arc<Context>, usize)>> = Mutex::new(Vec::new());

thread_local! {
    /// Never dropped, so that a caller's own thread-local destructors may still use the driver.
    static STACK: ManuallyDrop<RefCell<Vec<Handle>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

pub fn retain(card: i32) -> Outcome<Handle> {
    cards::check(card)?;
    report::add(Counter::ContextReferences, 1);
    let mut primary = PRIMARY.lock();
    if let Some((context, references)) = primary.iter_mut().find(|(context, _)| context.card == card) {
        *references += 1;
        return Ok(context.handle);
    }
    let context = Context {
        handle: new_handle(),
        card,
        address_space: AddressSpace::default(),
        allocated_bytes: AtomicUsize::new(0),
        default_stream: Arc::new(Stream::new(false)),
        objects: Mutex::default(),
        fault: OnceLock::new(),
    };
    let handle = context.handle;
    primary.push((Arc::new(context), 1));
    Ok(handle)
}

pub fn release(card: i32) -> Outcome {
    cards::check(card)?;
    let mut primary = PRIMARY.lock();
    let position = primary.iter().position(|(context, _)| context.card == card);
    let position = position.ok_or_else(|| violation(CUDA_ERROR_INVALID_CONTEXT, "the context is not retained"))?;
    report::add(Counter::ContextReferences, -1);
    primary[position].1 -= 1;
    if primary[position].1 == 0 {
        let (context, _) = primary.remove(position);
        _ = context.fault.set(CUDA_ERROR_CONTEXT_IS_DESTROYED);
        context.objects.lock().clear();
        memory::forget(&context);
        report::write();
    }
    Ok(())
}

fn find(handle: Handle, otherwise: Status) -> Outcome<Arc<Context>> {
    let found = PRIMARY.lock().iter().find(|(context, _)| context.handle == handle).map(|(context, _)| context.clone());
    found.ok_or_else(|| violation(otherwise, format!("context {handle:#x} is destroyed, or never was one")))
}

pub fn push(handle: Handle) -> Outcome {
    cards::count()?;
    find(handle, CUDA_ERROR_INVALID_CONTEXT)?;
    STACK.with(|stack| stack.borrow_mut().push(handle));
    Ok(())
}

pub fn pop() -> Outcome<Handle> {
    cards::count()?;
    STACK.with(|stack| stack.borrow_mut().pop()).ok_or_else(no_context)
}

/// Replaces the top of the stack, or with null pops it.
pub fn set_current(handle: Handle) -> Outcome {
    cards::count()?;
    let context = (handle != 0).then(|| find(handle, CUDA_ERROR_INVALID_CONTEXT)).transpose()?;
    STACK.with(|stack| {
        stack.borrow_mut().pop();
        stack.borrow_mut().extend(context.map(|context| context.handle));
    });
    Ok(())
}

/// Null if there is none.
pub fn current_handle() -> Outcome<Handle> {
    cards::count()?;
    Ok(STACK.with(|stack| stack.borrow().last().copied()).unwrap_or(0))
}

pub fn current() -> Outcome<Arc<Context>> {
    releasing(|context| Ok(context.clone()))
}

/// Runs in the current context even after a fault, which it then reports. So a caller that cleans up leaks nothing.
pub fn releasing<T>(action: impl FnOnce(&Arc<Context>) -> Outcome<T>) -> Outcome<T> {
    let handle = Some(current_handle()?).filter(|&handle| handle != 0).ok_or_else(no_context)?;
    let context = find(handle, CUDA_ERROR_CONTEXT_IS_DESTROYED)?;
    let result = action(&context)?;
    context.health().map(|()| result)
}

fn no_context() -> Failure {
    violation(CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context")
}

impl Context {
    pub fn health(&self) -> Outcome {
        self.fault.get().map_or(Ok(()), |&status| Err(status.into()))
    }

    pub fn poison(&self, failure: Failure) {
        _ = self.fault.set(report::note(failure));
    }

    pub fn insert<T: Any + Send + Sync>(&self, object: T) -> Handle {
        let handle = new_handle();
        self.objects.lock().insert(handle, Arc::new(object));
        handle
    }

    pub fn get<T: Any + Send + Sync>(&self, handle: Handle) -> Outcome<Arc<T>> {
        let object = self.objects.lock().get(&handle).cloned();
        object.and_then(|object| object.downcast().ok()).ok_or_else(|| stale::<T>(handle))
    }

    pub fn remove<T: Any + Send + Sync>(&self, handle: Handle) -> Outcome<Arc<T>> {
        let object = self.get(handle)?;
        self.objects.lock().remove(&handle).map(|_| object).ok_or_else(|| stale::<T>(handle))
    }

    pub fn all<T: Any + Send + Sync>(&self) -> Vec<Arc<T>> {
        self.objects.lock().values().filter_map(|object| object.clone().downcast().ok()).collect()
    }
}

fn stale<T>(handle: Handle) -> Failure {
    let kind = std::any::type_name::<T>().rsplit("::").next().unwrap_or_default();
    violation(CUDA_ERROR_INVALID_HANDLE, format!("{handle:#x} is not a live {kind} of the current context"))
}
