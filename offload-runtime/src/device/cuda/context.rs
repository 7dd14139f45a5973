//! A GPU's primary context, and the stream that all its work goes on.
//!
//! The driver acts on the *current* context of the calling thread, which other CUDA code in the
//! program sets too. So calls are made through a [`Current`], which puts that code's context back.

use std::ffi::c_void;
use std::ops::Deref;
use std::ptr::null_mut;

use cudarc::driver::sys::{CUcontext, CUctx_st, CUstream, CUstream_flags, CUstream_st};

use super::discovery::Card;
use super::driver::{Driver, Handle};
use crate::error::Result;

pub struct Context {
    card: Card,
    primary: Handle<CUctx_st>,
    stream: Handle<CUstream_st>,
    /// What was current on the thread that opened this.
    before: Handle<CUctx_st>,
}

/// The driver, with a GPU's context current on this thread.
pub struct Current {
    driver: &'static Driver,
    /// The GPU's one stream.
    pub stream: CUstream,
    /// The context to put back, or null.
    displaced: CUcontext,
}

#[inline]
fn current_context(driver: &Driver) -> Result<CUcontext> {
    let mut context = null_mut();
    // SAFETY: it writes one handle, to a local.
    unsafe { driver.cuCtxGetCurrent(&mut context) }.check()?;
    Ok(context)
}

impl Context {
    pub fn open(card: Card) -> Result<Context> {
        let (before, mut primary) = (Handle(current_context(card.driver)?), Handle(null_mut()));
        // SAFETY: it writes one handle, to a local.
        unsafe { card.driver.cuDevicePrimaryCtxRetain(&mut primary.0, card.device) }.check()?;
        let mut context = Context { card, primary, stream: Handle(null_mut()), before };
        context.stream = context.enter()?.new_stream()?;
        Ok(context)
    }

    /// A thread that had no context keeps this one, so that its next entry is a single call.
    #[inline]
    pub fn enter(&self) -> Result<Current> {
        let driver = self.card.driver;
        let mut displaced = current_context(driver)?;
        if displaced == self.primary.0 {
            displaced = null_mut();
        } else {
            // SAFETY: the context is retained until `self` is dropped.
            unsafe { driver.cuCtxSetCurrent(self.primary.0) }.check()?;
        }
        Ok(Current { driver, stream: self.stream.0, displaced })
    }

    pub fn stream(&self) -> *mut c_void {
        self.stream.0.cast()
    }
}

/// An open GPU lasts as long as the process. So this runs only when opening fails, on that thread.
impl Drop for Context {
    fn drop(&mut self) {
        let Card { driver, device, .. } = self.card;
        // SAFETY: the stream and the count on the context are this value's, and are not used again.
        // `before` was current when the opening began, and its owner has not run since.
        unsafe {
            if let (false, Ok(current)) = (self.stream.0.is_null(), self.enter()) {
                let _ = current.cuStreamDestroy_v2(self.stream.0);
            }
            let _ = driver.cuCtxSetCurrent(self.before.0);
            let _ = driver.cuDevicePrimaryCtxRelease_v2(device);
        }
    }
}

impl Current {
    /// A stream that does not wait for the default one, which other code may be using.
    pub fn new_stream(&self) -> Result<Handle<CUstream_st>> {
        let (mut stream, flags) = (null_mut(), CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
        // SAFETY: it writes one handle, to a local.
        unsafe { self.cuStreamCreate(&mut stream, flags) }.check()?;
        Ok(Handle(stream))
    }

    /// Host memory that the GPU can reach. It is never freed.
    pub fn pinned(&self, bytes: usize, flags: u32) -> Result<*mut u8> {
        let mut memory = null_mut();
        // SAFETY: it writes one pointer, to a local.
        unsafe { self.cuMemHostAlloc(&mut memory, bytes, flags) }.check()?;
        Ok(memory.cast())
    }

    /// Waits for all the work on the GPU's stream.
    #[inline]
    pub fn wait(&self) -> Result<()> {
        // SAFETY: the stream is the current context's, and lasts as long.
        unsafe { self.cuStreamSynchronize(self.stream) }.check()
    }
}

impl Deref for Current {
    type Target = Driver;

    #[inline]
    fn deref(&self) -> &Driver {
        self.driver
    }
}

impl Drop for Current {
    #[inline]
    fn drop(&mut self) {
        if !self.displaced.is_null() {
            // SAFETY: it was current on this thread when the entry began.
            let _ = unsafe { self.driver.cuCtxSetCurrent(self.displaced) };
        }
    }
}
